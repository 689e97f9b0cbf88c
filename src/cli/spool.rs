//! Holds a fleet's entries until the summary that leads them is known. Only their offsets stay in memory.

use super::wording::presentation;
use a2a_evidence_core::report::Decision;
use a2a_evidence_core::summary::Summary;
use a2a_evidence_render::fleet::{Fit, Layout};
use a2a_evidence_render::{Format, Terminal, fleet, view};
use std::io::{self, BufReader, BufWriter, Read, Write};
use tempfile::SpooledTempFile;

pub const BUFFER_BYTES: usize = 256 * 1024;
/// A larger document waits in a temporary file.
const IN_MEMORY_BYTES: usize = 8 * 1024 * 1024;

pub struct Spool {
    file: BufWriter<SpooledTempFile>,
    size: u64,
    pieces: Vec<Piece>,
}

struct Piece {
    position: u32,
    decision: Option<Decision>,
    /// Of the short form, if it has one of its own, which the whole entry follows.
    start: u64,
    short_length: Option<u32>,
    length: u32,
    form: Option<Form>,
}

/// How a piece is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Short,
    Whole,
}

impl Piece {
    /// Its start and its length in the file.
    fn span(&self, form: Form) -> (u64, u32) {
        match form {
            Form::Short => (self.start, self.short_length.unwrap_or(self.length)),
            Form::Whole => (self.start + u64::from(self.short_length.unwrap_or(0)), self.length),
        }
    }
}

impl Spool {
    pub fn new() -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, tempfile::spooled_tempfile(IN_MEMORY_BYTES));
        Self { file, size: 0, pieces: Vec::new() }
    }

    pub fn push(
        &mut self,
        entry: &str,
        short: Option<&str>,
        position: usize,
        decision: Option<Decision>,
    ) -> io::Result<()> {
        if entry.is_empty() {
            return Ok(());
        }
        let (position, length, short) =
            (position as u32, entry.len() as u32, short.filter(|short| short.len() < entry.len()));
        let short_length = short.map(|short| short.len() as u32);
        self.pieces.push(Piece { position, decision, start: self.size, short_length, length, form: None });
        self.size += u64::from(length + short_length.unwrap_or(0));
        short.into_iter().chain([entry]).try_for_each(|text| self.file.write_all(text.as_bytes()))
    }

    /// Gives every piece that fits its short form, and then as many as fit their whole one. Failures come first.
    fn fit(&mut self, layout: &Layout) -> Fit {
        self.pieces.sort_unstable_by_key(|piece| (view::rank(piece.decision), piece.position));
        let mut bytes = 0;
        for form in [Form::Short, Form::Whole] {
            for (index, piece) in self.pieces.iter_mut().enumerate() {
                let size = |form| u64::from(piece.span(form).1) + layout.separator.len() as u64;
                let grown = bytes + size(form) - piece.form.map_or(0, size);
                // A document that shows nothing helps no one, so the first is shown whatever its size.
                if grown <= layout.most_bytes || (index == 0 && grown == size(Form::Short)) {
                    (bytes, piece.form) = (grown, Some(form));
                }
            }
        }
        let count = |is: fn(&Piece) -> bool| self.pieces.iter().filter(|piece| is(piece)).count();
        Fit {
            listed: count(|piece| piece.form.is_some_and(|form| piece.span(form).1 > 0)),
            shortened: count(|piece| piece.form == Some(Form::Short) && piece.short_length.is_some()),
            unlisted: count(|piece| piece.form.is_none()),
            unlisted_trouble: count(|piece| piece.form.is_none() && piece.decision != Some(Decision::Pass)),
        }
    }

    pub fn assemble(
        mut self,
        out: impl Write,
        format: Format,
        summary: &Summary,
        terminal: Terminal,
    ) -> io::Result<()> {
        let (layout, mut out) = (fleet::layout(format), BufWriter::with_capacity(BUFFER_BYTES, out));
        let fit = self.fit(&layout);
        if !layout.is_by_outcome {
            self.pieces.sort_unstable_by_key(|piece| piece.position);
        }
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        // Entries are wanted in nearly the order in which they came, so most are in the buffer.
        let (mut file, mut offset) = (BufReader::with_capacity(BUFFER_BYTES / 8, file), self.size);
        out.write_all(fleet::opening(format, summary, presentation(terminal)).as_bytes())?;
        let (mut entry, mut separator) = (Vec::new(), "");
        let ([before_passes, after_passes], mut is_among_passes) = (fleet::around_passes(format, summary), false);
        for piece in &self.pieces {
            let Some((start, length @ 1..)) = piece.form.map(|form| piece.span(form)) else { continue };
            if piece.decision == Some(Decision::Pass) && !is_among_passes {
                is_among_passes = true;
                out.write_all(before_passes.as_bytes())?;
            }
            entry.resize(length as usize, 0);
            file.seek_relative(start as i64 - offset as i64)?;
            offset = start + u64::from(length);
            file.read_exact(&mut entry)?;
            out.write_all(std::mem::replace(&mut separator, layout.separator).as_bytes())?;
            out.write_all(&entry)?;
        }
        if is_among_passes {
            out.write_all(after_passes.as_bytes())?;
        }
        out.write_all(fleet::closing(format, summary, fit, presentation(terminal)).as_bytes())?;
        out.flush()
    }
}
