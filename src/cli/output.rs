//! Where a report goes, and standard output.

use super::files::write_file;
use super::{Doing, Result};
use a2a_evidence::render::{self, Format, Terminal};
use a2a_evidence::report::Report;
use a2a_evidence::text;
use anstream::stream::RawStream;
use clap::{Args, ValueEnum};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Also write a format to a file, as in json=report.json; repeatable
    #[arg(long, value_name = "FORMAT=PATH", value_parser = parse_output)]
    pub output: Vec<(Format, PathBuf)>,
}

fn parse_output(text: &str) -> std::result::Result<(Format, PathBuf), &'static str> {
    let (format, path) =
        text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("write FORMAT=PATH, as in json=report.json")?;
    let format = Format::from_str(format, true)
        .map_err(|_| "the format is text, json, jsonl, sarif, junit, markdown or html")?;
    Ok((format, path.into()))
}

impl OutputOptions {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.output.iter().map(|(_, path)| path.as_path())
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let files = self.write_files(report);
        self.print(report).and(files)
    }

    pub fn print(&self, report: &Report) -> Result<()> {
        print(&render::report(report, self.format, terminal()))
    }

    /// Writes every file that can be written, and then reports the first failure.
    pub fn write_files(&self, report: &Report) -> Result<()> {
        let write = |(format, path): &(Format, PathBuf)| {
            write_file(path, render::report(report, *format, Terminal::default()).as_bytes())
        };
        self.output.iter().map(write).fold(Ok(()), Result::and)
    }
}

pub fn terminal() -> Terminal {
    terminal_of(&io::stdout())
}

pub fn terminal_of(stream: &impl RawStream) -> Terminal {
    let size = stream.is_terminal().then(terminal_size::terminal_size).flatten();
    let has_colour = anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never;
    Terminal { has_colour, width: size.map_or(80, |(width, _)| usize::from(width.0).clamp(40, 100)) }
}

/// Standard output, with colour codes translated where a console needs that.
pub fn stdout() -> impl Write {
    anstream::AutoStream::always(io::stdout().lock())
}

/// A reader that has gone away is no error: the exit code still tells the result.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.doing(|| "cannot write to standard output".into()),
    }
}

/// Prints a JSON document byte for byte, except on a terminal, where what it could act on is escaped.
pub fn print_document(text: &str) -> Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let line_end = if text.ends_with('\n') { "" } else { "\n" };
    print(&format!("{}{line_end}", text::escape(text, |c| is_terminal && c >= '\u{7f}' && text::is_unseen(c))))
}
