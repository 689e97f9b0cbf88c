//! Runs the binary in a clean environment and an empty folder.

use super::{Value, authority_pem, read_json, repository};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};
use tempfile::TempDir;

static REPORT_SCHEMA: LazyLock<jsonschema::Validator> =
    LazyLock::new(|| jsonschema::validator_for(&read_json(repository("schemas/report.schema.json"))).unwrap());

/// A working folder that several runs can share.
#[derive(Clone)]
pub struct Sandbox(Arc<TempDir>);

impl Sandbox {
    pub fn new() -> Self {
        Self(Arc::new(TempDir::new().unwrap()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces.
    pub fn run(&self, line: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_a2a-evidence"));
        command.env_clear().current_dir(self.0.path()).args(line.split_whitespace());
        Run { command, sandbox: self.clone(), stdin: Vec::new() }
    }
}

pub struct Run {
    pub command: Command,
    pub sandbox: Sandbox,
    stdin: Vec<u8>,
}

impl Run {
    pub fn new(line: &str) -> Self {
        Sandbox::new().run(line)
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn flags(self, line: &str) -> Self {
        self.args(line.split_whitespace())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    /// Writes a file, and passes it after `flag`.
    pub fn file(self, flag: &str, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.sandbox.write(name, content);
        self.args([Path::new(flag), Path::new(name)])
    }

    pub fn keys(self, keys: &Value) -> Self {
        self.file("--jwks", "jwks.json", keys.to_string())
    }

    pub fn policy(self, toml: &str) -> Self {
        self.file("--policy", "policy.toml", toml)
    }

    /// Trusts the loopback servers' certificate authority.
    pub fn trusting(self) -> Self {
        self.file("--ca-cert", "ca.pem", authority_pem())
    }

    pub fn text(mut self) -> Outcome {
        let mut child =
            self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program may rightly stop reading.
        let _ = child.stdin.take().unwrap().write_all(&self.stdin);
        let output = child.wait_with_output().unwrap();
        let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { code: output.status.code().unwrap(), stdout, stderr, report: Value::Null }
    }

    /// Starts a run that will not end by itself, and waits for this many lines of output.
    pub fn start_and_read_lines(&mut self, count: usize) -> Child {
        let mut child = self.command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(BufReader::new(child.stdout.as_mut().unwrap()).lines().take(count).count(), count);
        // Files are flushed along with standard output, but not before it.
        std::thread::sleep(std::time::Duration::from_millis(100));
        child
    }

    /// The JSON report, checked against its schema and the exit code.
    pub fn json(self) -> Outcome {
        let mut outcome = self.flags("--format json").text();
        outcome.report =
            serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("no report: {}", outcome.stderr));
        REPORT_SCHEMA.validate(&outcome.report).unwrap();
        let expected_code =
            match (outcome.report["status"].as_str(), outcome.report.get("decision").and_then(Value::as_str)) {
                (Some("complete"), Some("pass")) => 0,
                (Some("complete"), Some("fail")) => 1,
                (Some("incomplete"), None) => 3,
                other => panic!("contradictory report: {other:?}"),
            };
        assert_eq!(outcome.code, expected_code);
        outcome
    }

    /// Asserts exit 2, with nothing on standard output and `cause` in the message.
    #[track_caller]
    pub fn gets_refused(self, cause: &str) -> Outcome {
        let outcome = self.text();
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{}", outcome.stderr);
        assert!(outcome.stderr.contains(cause), "expected {cause:?} in {:?}", outcome.stderr);
        outcome
    }
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn has_verdict(self, verdict: &str) -> Self {
        assert_eq!(self.report["signature"]["verdict"], verdict, "{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn ends_incomplete(self, reason: &str) -> Self {
        assert_eq!(self.report["incomplete"]["reason"], reason, "{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?} in {}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "found {text:?} in {}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn finds(self, rule: &str, severity: &str) -> Self {
        assert_eq!(self.finding(rule)["severity"], severity);
        self
    }

    #[track_caller]
    pub fn does_not_find(self, rule: &str) -> Self {
        assert!(a2a_evidence_core::rules::Catalogue::default().find(rule).is_some(), "no such rule: {rule}");
        assert!(!self.rules().contains(&rule), "{}", self.stdout);
        self
    }

    pub fn findings(&self) -> &[Value] {
        self.report["findings"].as_array().unwrap()
    }

    pub fn rules(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn finding(&self, rule: &str) -> &Value {
        self.findings()
            .iter()
            .find(|finding| finding["rule"] == rule)
            .unwrap_or_else(|| panic!("no {rule} in {}", self.stdout))
    }

    pub fn signature(&self) -> &Value {
        &self.report["signature"]["signatures"][0]
    }
}
