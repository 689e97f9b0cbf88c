//! A scriptable loopback HTTP/1.1 server, with or without TLS, that records what it is asked.

use super::{CARD_PATH, Value};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

static AUTHORITY: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(|| {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, "Test authority");
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
});

pub fn authority_pem() -> String {
    AUTHORITY.pem()
}

/// A certificate for the loopback names, valid between these days from now.
pub fn issue_certificate(from_day: i64, to_day: i64) -> (rcgen::Certificate, KeyPair) {
    let names = ["localhost", "127.0.0.1", "127.0.0.2", "agent.example.com"];
    let mut parameters = CertificateParams::new(names.map(String::from)).unwrap();
    let now = time::OffsetDateTime::now_utc();
    (parameters.not_before, parameters.not_after) =
        (now + time::Duration::days(from_day), now + time::Duration::days(to_day));
    let key = KeyPair::generate().unwrap();
    (parameters.signed_by(&key, &AUTHORITY).unwrap(), key)
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delay: Duration,
    manner: Manner,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Manner {
    #[default]
    Whole,
    Dripping,
    Endless,
    CutShort,
    LeftOpen,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn body(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }.header("Content-Type", content_type)
    }

    pub fn json(value: &Value) -> Self {
        Self::body("application/json", format!("{value:#}"))
            .header("Cache-Control", "max-age=60")
            .header("ETag", "\"1\"")
    }

    pub fn redirect(location: &str) -> Self {
        Self::status(302).header("Location", location)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn never() -> Self {
        Self::status(500).after(Duration::from_secs(60))
    }

    pub fn dripping(self) -> Self {
        Self { manner: Manner::Dripping, ..self }
    }

    pub fn endless(self) -> Self {
        Self { manner: Manner::Endless, ..self }
    }

    pub fn left_open(self) -> Self {
        Self { manner: Manner::LeftOpen, ..self }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn cut_short(self) -> Self {
        Self { manner: Manner::CutShort, ..self }
    }

    fn write_to(&self, stream: &mut impl Write) -> io::Result<()> {
        thread::sleep(self.delay);
        let mut head = format!("HTTP/1.1 {} Reply\r\n", self.status);
        self.headers.iter().for_each(|(name, value)| head += &format!("{name}: {value}\r\n"));
        if !matches!(self.manner, Manner::Endless | Manner::LeftOpen) {
            head += &format!("Content-Length: {}\r\n", self.body.len());
        }
        stream.write_all(format!("{head}\r\n").as_bytes())?;
        match self.manner {
            Manner::Whole => stream.write_all(&self.body)?,
            Manner::Endless => stream
                .write_all(&self.body)
                .and_then(|()| (0..100_000).try_for_each(|_| stream.write_all(&[b' '; 4096])))?,
            Manner::LeftOpen => stream
                .write_all(&self.body)
                .and_then(|()| stream.flush())
                .map(|()| thread::sleep(Duration::from_secs(60)))?,
            Manner::CutShort => return stream.write_all(&self.body[..10]).and(Err(io::ErrorKind::Other.into())),
            Manner::Dripping => self.body.iter().try_for_each(|byte| {
                thread::sleep(Duration::from_millis(50));
                stream.write_all(&[*byte]).and_then(|()| stream.flush())
            })?,
        }
        stream.flush()
    }
}

type Handler = Box<dyn Fn(&Request) -> Reply + Send>;

#[derive(Default)]
struct State {
    /// The last reply of a path repeats.
    routes: Mutex<HashMap<String, VecDeque<Reply>>>,
    /// Answers every path that has no route.
    handler: Mutex<Option<Handler>>,
    requests: Mutex<Vec<Request>>,
    connections: AtomicUsize,
    tunnel_to: Mutex<Option<SocketAddr>>,
    is_closed: AtomicBool,
}

pub struct Server {
    pub address: SocketAddr,
    scheme: &'static str,
    state: Arc<State>,
}

impl Server {
    pub fn http() -> Self {
        Self::start("127.0.0.1", None)
    }

    pub fn https() -> Self {
        Self::https_on("127.0.0.1")
    }

    pub fn https_on(ip: &str) -> Self {
        Self::start(ip, Some(issue_certificate(-1, 89)))
    }

    /// A proxy that tunnels every `CONNECT` to `upstream`, whatever host it names.
    pub fn proxy_to(upstream: &Server) -> Self {
        let proxy = Self::http();
        *proxy.state.tunnel_to.lock().unwrap() = Some(upstream.address);
        proxy
    }

    /// It takes only clients with a certificate from the test authority.
    pub fn mutual() -> Self {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(AUTHORITY.der().clone()).unwrap();
        #[allow(deprecated, reason = "the product uses ring too")]
        let clients = WebPkiClientVerifier::builder(roots.into()).build().unwrap();
        Self::start_for("127.0.0.1", Some(issue_certificate(-1, 89)), clients)
    }

    pub fn start(ip: &str, identity: Option<(rcgen::Certificate, KeyPair)>) -> Self {
        Self::start_for(ip, identity, WebPkiClientVerifier::no_client_auth())
    }

    fn start_for(
        ip: &str,
        identity: Option<(rcgen::Certificate, KeyPair)>,
        clients: Arc<dyn ClientCertVerifier>,
    ) -> Self {
        let tls = identity.map(|(certificate, key)| {
            #[allow(deprecated, reason = "the product uses ring too")]
            let builder = ServerConfig::builder();
            let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
            Arc::new(
                builder
                    .with_client_cert_verifier(clients)
                    .with_single_cert(vec![certificate.der().clone()], key)
                    .unwrap(),
            )
        });
        let listener = TcpListener::bind((ip, 0)).unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = Self { address: listener.local_addr().unwrap(), scheme, state: Arc::default() };
        let state = server.state.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !state.is_closed.load(Ordering::SeqCst)) {
                state.connections.fetch_add(1, Ordering::SeqCst);
                let (state, tls) = (state.clone(), tls.clone());
                thread::spawn(move || {
                    socket.set_nodelay(true)?;
                    let raw = socket.try_clone()?;
                    match tls {
                        Some(tls) => {
                            converse(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket), raw, &state)
                        }
                        None => converse(socket, raw, &state),
                    }
                });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address)
    }

    pub fn serve(&self, path: &str, document: &Value) -> &Self {
        self.reply(path, Reply::json(document))
    }

    pub fn reply(&self, path: &str, reply: Reply) -> &Self {
        self.reply_in_turn(path, [reply])
    }

    pub fn reply_in_turn(&self, path: &str, replies: impl Into<VecDeque<Reply>>) -> &Self {
        self.state.routes.lock().unwrap().insert(path.into(), replies.into());
        self
    }

    /// Leaves the path to the handler again.
    pub fn forget(&self, path: &str) {
        self.state.routes.lock().unwrap().remove(path);
    }

    pub fn handle(&self, handler: impl Fn(&Request) -> Reply + Send + 'static) -> &Self {
        *self.state.handler.lock().unwrap() = Some(Box::new(handler));
        self
    }

    /// The JSON that the handler gives, without a connection.
    pub fn answer(&self, request: &Request) -> Value {
        serde_json::from_slice(&self.state.handler.lock().unwrap().as_ref().unwrap()(request).body).unwrap()
    }

    /// Gives clients that send no `A2A-Version` another card.
    pub fn vary(&self, main: &Value, other: Reply) {
        let main = Reply::json(main).header("Vary", "Accept").header("Vary", "Origin, a2a-version");
        self.handle(move |request| match (request.path == CARD_PATH, request.headers.contains_key("a2a-version")) {
            (true, true) => main.clone(),
            (true, false) => other.clone(),
            (false, _) => Reply::status(404),
        });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.path).collect()
    }

    pub fn connections(&self) -> usize {
        self.state.connections.load(Ordering::SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn converse(stream: impl Read + Write, raw: TcpStream, state: &State) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    // Like a real server, answer a TLS greeting on a plain port with an HTTP error.
    if stream.fill_buf()?.first() == Some(&0x16) {
        return Reply::status(400).write_to(stream.get_mut());
    }
    loop {
        let head: Vec<String> =
            (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
        let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
        // Of a repeated header, servers read the first.
        let headers: HashMap<_, _> =
            headers.rev().map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body)?;
        let request = Request { path: path.to_owned(), headers, body };
        state.requests.lock().unwrap().push(request.clone());
        let upstream = *state.tunnel_to.lock().unwrap();
        if let Some(upstream) = upstream {
            return tunnel(raw, TcpStream::connect(upstream)?);
        }
        let reply = match state.routes.lock().unwrap().get_mut(path.split('?').next().unwrap()) {
            Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
            Some(replies) => replies[0].clone(),
            None => state.handler.lock().unwrap().as_ref().map_or(Reply::status(404), |handler| handler(&request)),
        };
        reply.write_to(stream.get_mut())?;
    }
}

fn tunnel(mut client: TcpStream, mut upstream: TcpStream) -> io::Result<()> {
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let (mut from_client, mut to_upstream) = (client.try_clone()?, upstream.try_clone()?);
    thread::spawn(move || {
        io::copy(&mut from_client, &mut to_upstream).and(to_upstream.shutdown(std::net::Shutdown::Write))
    });
    io::copy(&mut upstream, &mut client).map(drop)
}
