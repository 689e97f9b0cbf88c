//! The log, on standard error.

use a2a_evidence_core::text::defuse_log_commands;
use std::io::{self, Write};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// Libraries' own events could show a credential.
fn our_crates(level: Level) -> Targets {
    Targets::new().with_target("a2a_evidence", level)
}

/// An agent's text must not become a command to the runner of a pipeline.
struct Defused;

impl Write for Defused {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let defused = defuse_log_commands(String::from_utf8_lossy(line).into_owned());
        io::stderr().write_all(defused.as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Shows each request as a plain line.
pub fn show_requests() {
    let lines = fmt::layer().without_time().with_level(false).with_target(false).with_writer(|| Defused);
    tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(our_crates(Level::DEBUG)).init();
}

/// JSON Lines, until the guard is dropped. A reader that stalls costs lines, and never stalls the service.
#[cfg(feature = "serve")]
pub fn start_service_log(is_verbose: bool) -> impl Drop {
    const QUEUED_LINES: usize = 4096;
    let queue = tracing_appender::non_blocking::NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES);
    let (writer, guard) = queue.lossy(true).finish(Defused);
    let lines = fmt::layer().json().flatten_event(true).with_target(false).with_writer(writer);
    let level = if is_verbose { Level::DEBUG } else { Level::INFO };
    tracing_subscriber::registry().with(lines).with(our_crates(level)).init();
    guard
}
