//! The command line. Only this module prints or picks an exit code.

mod attestation;
mod choice;
#[cfg(feature = "postgres")]
mod copy_data;
mod credentials;
mod diff;
mod earlier;
mod evidence;
mod files;
mod fix;
mod fleet;
mod inspection;
mod interruption;
mod journal;
mod lock;
mod locks;
mod logging;
mod merge;
mod options;
mod outcome;
mod output;
#[cfg(feature = "probe")]
mod probe;
mod progress;
mod publish;
mod reference;
mod replay;
mod resume;
mod runtime;
mod scan;
#[cfg(feature = "serve")]
mod serve;
mod signer;
mod signer_command;
mod sinks;
mod site;
mod spool;
mod targets;
mod wording;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use outcome::{EXIT_CODES, Exit, refuse, tell};
use std::process::ExitCode;
use wording::WORDING;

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
    /// Approve agents' cards and keys in a lock file, for `scan --lock` to hold them to
    #[command(after_help = EXIT_CODES)]
    Lock(Box<lock::Arguments>),
    /// Combine the JSON Lines of shards into one result
    Merge(merge::Arguments),
    /// Judge a saved inspection again, offline
    Replay(replay::Arguments),
    /// Compare two cards by meaning; exit 1 unless every change is harmless
    Diff(Box<diff::Arguments>),
    /// Check an attestation's signature, then show its report and exit with its decision
    VerifyAttestation(attestation::Arguments),
    /// Print a corrected card, or move one to A2A v1.0. Exits as a scan of the result would
    #[command(after_help = EXIT_CODES)]
    Fix(Box<fix::Arguments>),
    /// Write a new private key and its public key set
    Keygen(publish::KeygenArguments),
    /// Print a signed card, and say whether the official SDKs will accept it
    Sign(publish::SignArguments),
    /// Run the web scanner and the monitor
    #[cfg(feature = "serve")]
    Serve(Box<serve::Arguments>),
    /// Copy a service's data folder into PostgreSQL
    #[cfg(feature = "postgres")]
    CopyData(copy_data::Arguments),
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

/// Anywhere else than where it belongs, an error would repeat its password.
fn has_a_stray_database_url() -> bool {
    let arguments = Vec::from_iter(std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()));
    arguments.windows(2).any(|pair| {
        let is_in_place = pair[0] == "--database" || pair[1].starts_with("--database=");
        !is_in_place && (pair[1].contains("postgres://") || pair[1].contains("postgresql://"))
    })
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
    if has_a_stray_database_url() {
        return refuse("an argument holds a database URL; give it with --database, or in A2A_EVIDENCE_DATABASE_URL");
    }
    match Cli::parse().command {
        Command::Scan(arguments) => scan::run(*arguments),
        #[cfg(feature = "probe")]
        Command::Probe(arguments) => probe::run(*arguments),
        Command::Lock(arguments) => lock::run(*arguments),
        Command::Merge(arguments) => merge::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Diff(arguments) => diff::run(*arguments),
        Command::VerifyAttestation(arguments) => attestation::run(arguments),
        Command::Fix(arguments) => fix::run(*arguments),
        Command::Keygen(arguments) => publish::keygen(arguments),
        Command::Sign(arguments) => publish::sign(arguments),
        #[cfg(feature = "serve")]
        Command::Serve(arguments) => serve::run(*arguments),
        #[cfg(feature = "postgres")]
        Command::CopyData(arguments) => copy_data::run(arguments),
        Command::Rules(arguments) => reference::rules(arguments),
        Command::Explain { rule } => reference::explain(&rule),
        Command::Completions { shell } => reference::completions(Cli::command(), shell),
        Command::Man { folder } => reference::man(Cli::command(), &folder),
    }
}

pub fn main() -> ExitCode {
    let exit = run().unwrap_or_else(|error| {
        tell(&WORDING.apply(&format!("error: {error:#}")));
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}
