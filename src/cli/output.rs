//! Where a report goes, and standard output.

use super::choice::one_of;
use super::earlier::stated_at;
use super::files::write_file;
use super::outcome::refuse;
use super::site::Site;
use super::wording::{WORDING, presentation};
use a2a_evidence_core::report::Report;
use a2a_evidence_core::summary::{Facts, Tally};
use a2a_evidence_core::text;
use a2a_evidence_render::{Format, Terminal};
use anstream::stream::RawStream;
use anyhow::{Context, Result};
use clap::Args;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// The format of standard output
    #[arg(long, default_value = "text", value_parser = one_of(Format::ALL.map(|format| (format.name(), format))))]
    pub format: Format,
    /// Also write a format to a file, as in json=report.json, or a static site, as in site=FOLDER; repeatable
    #[arg(long, value_name = "FORMAT=PATH", value_parser = parse_output)]
    output: Vec<Destination>,
}

#[derive(Clone)]
enum Destination {
    File(Format, PathBuf),
    Site(PathBuf),
}

fn parse_output(text: &str) -> Result<Destination, &'static str> {
    let (format, path) =
        text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("write FORMAT=PATH, as in json=report.json")?;
    if format.eq_ignore_ascii_case("site") {
        return Ok(Destination::Site(path.into()));
    }
    let format = Format::ALL
        .into_iter()
        .find(|known| known.name().eq_ignore_ascii_case(format))
        .ok_or("the format is text, json, jsonl, sarif, junit, markdown, html or site")?;
    Ok(Destination::File(format, path.into()))
}

impl OutputOptions {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().map(|(_, path)| path)
    }

    pub fn files(&self) -> impl Iterator<Item = (Format, &Path)> {
        self.output.iter().filter_map(|output| {
            if let Destination::File(format, path) = output { Some((*format, &**path)) } else { None }
        })
    }

    pub fn sites(&self) -> impl Iterator<Item = &Path> {
        self.output
            .iter()
            .filter_map(|output| if let Destination::Site(folder) = output { Some(&**folder) } else { None })
    }

    pub fn write(&self, report: &Report) -> Result<()> {
        let files = self.write_files(report);
        self.print(report).and(files)
    }

    pub fn print(&self, report: &Report) -> Result<()> {
        print(&a2a_evidence_render::report(report, self.format, presentation(terminal())))
    }

    /// Writes every file that can be written, and then reports the first failure.
    pub fn write_files(&self, report: &Report) -> Result<()> {
        let write = |(format, path): (Format, &Path)| {
            if report.decision.is_none() && stated_at(path).is_some_and(|stated| stated.decision.is_some()) {
                return refuse(format!("{} holds a bundle, which an incomplete report never replaces", path.display()));
            }
            write_file(path, a2a_evidence_render::report(report, format, presentation(Terminal::default())).as_bytes())
        };
        let publish = |folder| {
            let (mut site, mut tally) = (Site::open(folder)?, Tally::default());
            tally.add(Facts::of(report));
            site.add(a2a_evidence_render::site::agent(report, WORDING)).and_then(|()| site.finish(&tally.finish(0)))
        };
        self.files().map(write).chain(self.sites().map(publish)).fold(Ok(()), Result::and)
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
        result => result.context("cannot write to standard output"),
    }
}

/// Prints a JSON document byte for byte, except on a terminal, where what it could act on is escaped.
pub fn print_document(text: &str) -> Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let line_end = if text.ends_with('\n') { "" } else { "\n" };
    print(&format!("{}{line_end}", text::escape(text, |c| is_terminal && c >= '\u{7f}' && text::is_unseen(c))))
}
