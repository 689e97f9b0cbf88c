//! Starting, accepting connections within bounds, and stopping.

use crate::caller::{Peer, client_of, is_proxy};
use crate::store::Store;
use crate::{AgentsFile, Config, Service, lock, monitor, routes, vitals};
use a2a_evidence_core::limits;
use anyhow::{Context, Result};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceExt;

const HEADER_BYTES: usize = 32 * 1024;

/// Without a database to tell, the leases run out by themselves.
const HAND_OVER_TIME: Duration = Duration::from_secs(2);

pub struct Server {
    listener: TcpListener,
    service: Arc<Service>,
    stop: Pin<Box<dyn Future<Output = ()>>>,
}

impl Server {
    /// Binds the address, opens the store, and starts the monitor with `agents` added to it.
    pub async fn start(address: SocketAddr, config: Config, agents: Option<AgentsFile>) -> Result<Self> {
        let listener = listen(address).with_context(|| format!("cannot listen on {address}"))?;
        let store = Store::open(&config.storage).await?;
        let service = Arc::new(Service::new(config, store));
        monitor::prepare(&service, agents).await?;
        Ok(Self { listener, service, stop: Box::pin(stop_signal().context("cannot watch for signals")?) })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().expect("a bound socket has an address")
    }

    /// Serves until SIGINT or SIGTERM, then lets the requests in progress finish.
    pub async fn run(self) {
        let Self { listener, service, mut stop } = self;
        let (router, graceful, seats) = (routes::router(service.clone()), GracefulShutdown::new(), Arc::default());
        let mut chores = JoinSet::new();
        chores.spawn(vitals::keep(service.clone()));
        chores.spawn(monitor::keep_checking(service.clone()));
        chores.spawn(monitor::keep_dispatching(service.clone()));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(limits::REQUEST_TIME).max_buf_size(HEADER_BYTES);
        loop {
            let accepted = tokio::select! { accepted = listener.accept() => accepted, () = &mut stop => break };
            let Ok((stream, peer)) = accepted else {
                // Out of file descriptors, most likely.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            let Some(seat) = Seat::take(&seats, peer.ip(), &service.config) else { continue };
            let _ = stream.set_nodelay(true);
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(limits::REQUEST_TIME));
            let router = router.clone();
            let answer = hyper::service::service_fn(move |mut request: hyper::Request<_>| {
                request.extensions_mut().insert(Peer(peer.ip()));
                router.clone().oneshot(request)
            });
            let connection = graceful.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), answer));
            tokio::spawn(async move {
                let _ = connection.await;
                drop(seat);
            });
        }
        drop(listener);
        chores.shutdown().await;
        service.couriers.stop_all();
        let _ = timeout(HAND_OVER_TIME, service.store.hand_over()).await;
        let is_clean =
            timeout(limits::inspection_time(service.config.network.timeout), graceful.shutdown()).await.is_ok();
        service.store.settle().await;
        tracing::info!(kind = "stopped", allRequestsFinished = is_clean);
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(limits::CONNECTIONS as u32)
}

/// Tokio's `signal` feature stays off, since it slows the start of every runtime, a scan's too.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use tokio::io::AsyncReadExt;
    let (mut receiver, sender) = tokio::net::UnixStream::pair()?;
    let sender = sender.into_std()?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::low_level::pipe::register(signal, sender.try_clone()?)?;
    }
    Ok(async move { _ = receiver.read_u8().await })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

/// Open connections by client, and under `None` in all.
type Seats = Arc<Mutex<HashMap<Option<IpAddr>, usize>>>;

/// One connection's place in the counts.
struct Seat(Seats, IpAddr);

impl Seat {
    fn take(seats: &Seats, peer: IpAddr, config: &Config) -> Option<Self> {
        let client = client_of(peer);
        let speaks_for_many = peer.to_canonical().is_loopback() || is_proxy(peer, &config.trusted_proxies);
        let mut open = lock(seats);
        let is_below = |key, limit| open.get(&key).is_none_or(|count| *count < limit);
        if !is_below(None, limits::CONNECTIONS)
            || !(speaks_for_many || is_below(Some(client), limits::CONNECTIONS_PER_CLIENT))
        {
            return None;
        }
        [None, Some(client)].into_iter().for_each(|key| *open.entry(key).or_default() += 1);
        Some(Self(seats.clone(), client))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut open = lock(&self.0);
        for key in [None, Some(self.1)] {
            if let Some(count @ 2..) = open.remove(&key) {
                open.insert(key, count - 1);
            }
        }
    }
}
