//! Runs `serve`, and talks to it.

use super::*;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

pub const OPERATOR: &str = "Authorization: Bearer operator-token\r\n";
pub const VISITOR: &str = "";
pub const UNLIMITED: &str = "--per-client 9999 --per-minute 9999 --max-concurrent 99";

/// Killed without warning when dropped.
pub struct Service {
    pub process: Child,
    pub address: String,
    pub sandbox: Sandbox,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub text: String,
    pub json: Value,
}

pub fn serve(sandbox: &Sandbox, flags: &str) -> Run {
    serve_a_folder(sandbox, flags).args(database::postgres_url(sandbox).map(|url| format!("--database={url}")))
}

pub fn serve_a_folder(sandbox: &Sandbox, flags: &str) -> Run {
    let run = sandbox.run("serve --listen 127.0.0.1:0 --data data --min-interval 1").flags(flags);
    run.trusting().env("A2A_EVIDENCE_TOKEN", "operator-token")
}

impl Service {
    pub fn new(flags: &str) -> Self {
        Self::start(serve(&Sandbox::new(), flags))
    }

    pub fn start(mut run: Run) -> Self {
        let log = std::fs::File::create(run.sandbox.path("log")).unwrap();
        let mut process = run.command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("{}", run.sandbox.read("log"))).unwrap();
        Self { process, address: line.strip_prefix("Listening on http://").unwrap().to_owned(), sandbox: run.sandbox }
    }

    /// `line` is a method and a path. `headers` are whole lines.
    pub fn try_ask(address: &str, headers: &str, line: &str, body: &str) -> Option<Answer> {
        let (mut stream, mut response) = (TcpStream::connect(address).ok()?, String::new());
        let request =
            format!("{line} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n{headers}\r\n{body}", body.len());
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut response)).ok()?;
        let (head, text) = response.split_once("\r\n\r\n")?;
        let json = serde_json::from_str(text).unwrap_or_default();
        Some(Answer { status: head[9..12].parse().unwrap(), head: head.to_owned(), text: text.to_owned(), json })
    }

    pub fn ask(&self, headers: &str, line: &str) -> Answer {
        Self::try_ask(&self.address, headers, line, "").unwrap()
    }

    pub fn post(&self, headers: &str, path: &str, body: Value) -> Answer {
        Self::try_ask(&self.address, headers, &format!("POST {path}"), &body.to_string()).unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.text.contains(text) || self.head.contains(text),
            "expected {text:?} in {}\n{}",
            self.head,
            self.text
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "found {text:?} in {}", self.text);
        self
    }

    #[track_caller]
    pub fn has_the_schema(self, name: &str) -> Self {
        conforms(&self.json, name);
        self
    }
}

/// Checks a value, or each item of an array, against a schema of the OpenAPI document.
#[track_caller]
pub fn conforms(value: &Value, name: &str) {
    let openapi = std::fs::read_to_string(repository("schemas/openapi.json")).unwrap();
    let openapi: Value = serde_json::from_str(&openapi.replace("/diff.schema.json#", "#")).unwrap();
    let schema = json!({
        "$ref": format!("#/components/schemas/{name}"),
        "components": openapi["components"],
        "$defs": read_json(repository("schemas/diff.schema.json"))["$defs"],
    });
    let validator = jsonschema::validator_for(&schema).unwrap();
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .for_each(|item| validator.validate(item).unwrap());
}

#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
