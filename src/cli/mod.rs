//! The command line. Only this module prints or picks an exit code.

mod attestation;
mod diff;
mod earlier;
mod evidence;
mod files;
mod fleet;
mod inspection;
mod journal;
mod locks;
mod merge;
mod options;
mod output;
#[cfg(feature = "probe")]
mod probe;
mod progress;
mod publish;
mod reference;
mod replay;
mod resume;
mod scan;
#[cfg(feature = "serve")]
mod serve;
mod sinks;
mod spool;
mod targets;

use a2a_evidence::report::Decision;
use a2a_evidence::text::visible;
use clap::{Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

const EXIT_CODES: &str = "\
Exit codes:
  0  Complete, and the policy passes
  1  Complete, and the policy fails
  2  The invocation is wrong
  3  Incomplete: the card, or a key that the decision needs, was not retrieved";

/// Inspect A2A Agent Cards, verify their signatures and write evidence reports.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Inspect cards. Retrieves card and key documents only; never calls an agent
    #[command(after_help = EXIT_CODES)]
    Scan(Box<scan::Arguments>),
    /// Scan a card, then check that the agent does what it says
    #[cfg(feature = "probe")]
    #[command(after_help = EXIT_CODES)]
    Probe(Box<probe::Arguments>),
    /// Combine the JSON Lines of shards into one result
    Merge(merge::Arguments),
    /// Judge a saved inspection again, offline
    Replay(replay::Arguments),
    /// Compare two cards by meaning; exit 1 unless every change is harmless
    Diff(diff::Arguments),
    /// Check an attestation's signature, then show its report and exit with its decision
    VerifyAttestation(attestation::Arguments),
    /// Write a new private key and its public key set
    Keygen(publish::KeygenArguments),
    /// Print a signed card, and say whether the official SDKs will accept it
    Sign(publish::SignArguments),
    /// Run the web scanner and the monitor
    #[cfg(feature = "serve")]
    Serve(Box<serve::Arguments>),
    /// List the rules
    Rules(reference::RulesArguments),
    /// Show one rule, with a bad and a good example
    Explain {
        /// A rule ID, such as endpoint-plain-http
        rule: String,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: std::path::PathBuf },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Pass = 0,
    Fail = 1,
    Usage = 2,
    Incomplete = 3,
}

impl From<Option<Decision>> for Exit {
    fn from(decision: Option<Decision>) -> Self {
        match decision {
            Some(Decision::Pass) => Self::Pass,
            Some(Decision::Fail) => Self::Fail,
            None => Self::Incomplete,
        }
    }
}

/// Something that the user must change before the command can run.
struct UsageError(String);

impl<E: std::error::Error> From<E> for UsageError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

type Result<T> = std::result::Result<T, UsageError>;

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(UsageError(message.into()))
}

/// Says what was being done when an error happened.
trait Doing<T> {
    fn doing(self, what: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Into<UsageError>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, what: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| UsageError(format!("{}: {}", what(), error.into().0)))
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe.
fn tell(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", visible(message));
}

fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A stalled DNS lookup holds a thread that cannot be cancelled.
    runtime.shutdown_background();
    Ok(result)
}

fn run() -> Result<Exit> {
    // Before clap, whose errors repeat arguments. The second form is the start of PEM in base64.
    let is_key = |argument: std::ffi::OsString| {
        let text = argument.to_string_lossy();
        text.contains("PRIVATE KEY") || text.contains("LS0tLS1CRUdJTi") || (text.contains('{') && text.contains("kty"))
    };
    if std::env::args_os().any(is_key) {
        return refuse("an argument holds a key; give the path of the key file");
    }
    match Cli::parse().command {
        Command::Scan(arguments) => scan::run(*arguments),
        #[cfg(feature = "probe")]
        Command::Probe(arguments) => probe::run(*arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::VerifyAttestation(arguments) => attestation::run(arguments),
        Command::Keygen(arguments) => publish::keygen(arguments),
        Command::Sign(arguments) => publish::sign(arguments),
        #[cfg(feature = "serve")]
        Command::Serve(arguments) => serve::run(*arguments),
        Command::Rules(arguments) => reference::rules(arguments),
        Command::Explain { rule } => reference::explain(&rule),
        Command::Completions { shell } => reference::completions(shell),
        Command::Man { folder } => reference::man(&folder),
    }
}

pub fn main() -> ExitCode {
    let exit = run().unwrap_or_else(|UsageError(message)| {
        tell(&format!("error: {message}"));
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}
