//! Where the reports of many targets go.

use super::files::{cannot_write, create_stream, write_file_with};
use super::output::{self, OutputOptions};
use super::site::Site;
use super::spool::{BUFFER_BYTES, Spool};
use super::wording::{WORDING, presentation};
use a2a_evidence_core::report::Report;
use a2a_evidence_core::summary::{Facts, Summary, Tally};
use a2a_evidence_render::site::{self, Agent};
use a2a_evidence_render::{Format, Terminal, fleet};
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Turns reports into entries. Shared by the threads that judge.
#[derive(Clone)]
pub struct Renderer {
    kinds: Vec<(Format, Terminal)>,
    sites: usize,
}

pub struct Rendered {
    position: usize,
    facts: Facts,
    /// Each with its short form, if the format has one.
    entries: Vec<(String, Option<String>)>,
    pages: Vec<Agent>,
}

impl Renderer {
    pub fn render(&self, report: &Report, position: usize) -> Rendered {
        let entries = self.kinds.iter().map(|&(format, terminal)| {
            (
                fleet::entry(format, report, position, presentation(terminal)),
                fleet::short_entry(format, report, position),
            )
        });
        let pages = (0..self.sites).map(|_| site::agent(report, WORDING)).collect();
        Rendered { position, pages, facts: Facts::of(report), entries: entries.collect() }
    }
}

/// How JSON Lines files are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Files {
    /// As reports come, so that they survive a crash.
    Streamed,
    /// At the end, so that a command which is refused midway damages none.
    Whole,
}

pub struct Sinks {
    sinks: Vec<Sink>,
    sites: Vec<Site>,
    renderer: Renderer,
    pub tally: Tally,
}

struct Sink {
    /// `None` for standard output.
    path: Option<PathBuf>,
    /// Which of a report's entries it takes.
    entry: usize,
    state: State,
}

enum State {
    /// JSON Lines go out as they come.
    Streaming(BufWriter<Box<dyn Write>>),
    /// Other formats lead with the summary and keep the targets' order, so they wait for the end.
    Spooling(Spool),
    /// The reader has gone.
    Closed,
}

impl Sinks {
    /// `journal`: a JSON Lines file that the caller keeps itself.
    pub fn open(options: &OutputOptions, files: Files, journal: Option<&Path>) -> Result<Self> {
        let sites = options.sites().map(Site::open).collect::<Result<Vec<_>>>()?;
        let renderer = Renderer { kinds: Vec::new(), sites: sites.len() };
        let mut sinks = Self { sinks: Vec::new(), sites, renderer, tally: Tally::default() };
        for (format, path) in options.files().filter(|(_, path)| Some(*path) != journal) {
            let stream =
                (format == Format::Jsonl && files == Files::Streamed).then(|| create_stream(path)).transpose()?;
            sinks.add(format, Terminal::default(), Some(path), stream.map(|file| Box::new(file) as _));
        }
        let stream = (options.format == Format::Jsonl).then(|| Box::new(io::stdout()) as _);
        sinks.add(options.format, output::terminal(), None, stream);
        Ok(sinks)
    }

    /// From now on, also appends each report to this file.
    pub fn add_journal(&mut self, path: &Path, file: File) {
        self.add(Format::Jsonl, Terminal::default(), Some(path), Some(Box::new(file)));
    }

    fn add(&mut self, format: Format, terminal: Terminal, path: Option<&Path>, stream: Option<Box<dyn Write>>) {
        let key = (format, if format == Format::Text { terminal } else { Terminal::default() });
        let kinds = &mut self.renderer.kinds;
        let entry = kinds.iter().position(|kind| *kind == key).unwrap_or_else(|| {
            kinds.push(key);
            kinds.len() - 1
        });
        let state = match stream {
            Some(stream) => State::Streaming(BufWriter::with_capacity(BUFFER_BYTES, stream)),
            None => State::Spooling(Spool::new()),
        };
        self.sinks.push(Sink { path: path.map(Path::to_owned), entry, state });
    }

    pub fn renderer(&self) -> &Renderer {
        &self.renderer
    }

    /// Whether anyone still reads the results.
    pub fn have_a_reader(&self) -> bool {
        !self.sites.is_empty() || self.sinks.iter().any(|sink| !matches!(sink.state, State::Closed))
    }

    pub fn write(&mut self, rendered: Rendered) -> Result<()> {
        let decision = rendered.facts.decision;
        self.tally.add(rendered.facts);
        self.sites.iter_mut().zip(rendered.pages).try_for_each(|(site, agent)| site.add(agent))?;
        self.sinks.iter_mut().try_for_each(|sink| {
            let (entry, short) = &rendered.entries[sink.entry];
            let result = match &mut sink.state {
                State::Streaming(stream) => stream.write_all(entry.as_bytes()),
                State::Spooling(spool) => spool.push(entry, short.as_deref(), rendered.position, decision),
                State::Closed => Ok(()),
            };
            sink.check(result)
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.sinks.iter_mut().try_for_each(|sink| {
            let result = if let State::Streaming(stream) = &mut sink.state { stream.flush() } else { Ok(()) };
            sink.check(result)
        })
    }

    /// Completes every output that can be completed, and then reports the first failure.
    pub fn finish(mut self, missing: usize) -> Result<Summary> {
        let mut result = self.flush();
        let summary = self.tally.finish(missing);
        for mut sink in self.sinks {
            let (format, terminal) = self.renderer.kinds[sink.entry];
            let State::Spooling(spool) = std::mem::replace(&mut sink.state, State::Closed) else { continue };
            result = result.and(match &sink.path {
                Some(path) => write_file_with(path, |file| spool.assemble(file, format, &summary, terminal)),
                None => sink.check(spool.assemble(output::stdout(), format, &summary, terminal)),
            });
        }
        self.sites.into_iter().map(|site| site.finish(&summary)).fold(result, Result::and).map(|()| summary)
    }
}

impl Sink {
    fn check(&mut self, result: io::Result<()>) -> Result<()> {
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            self.state = State::Closed;
            return Ok(());
        }
        result.with_context(|| cannot_write(self.path.as_deref().unwrap_or(Path::new("to standard output"))))
    }
}
