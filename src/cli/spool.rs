//! Holds a fleet's entries until the summary that leads them is known. Only their offsets stay in memory.

use super::wording::presentation;
use a2a_evidence_core::report::Decision;
use a2a_evidence_core::summary::Summary;
use a2a_evidence_render::{Format, Terminal, fleet, view};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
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
    start: u64,
    length: u32,
}

impl Spool {
    pub fn new() -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, tempfile::spooled_tempfile(IN_MEMORY_BYTES));
        Self { file, size: 0, pieces: Vec::new() }
    }

    pub fn push(&mut self, entry: &[u8], position: usize, decision: Option<Decision>) -> io::Result<()> {
        if !entry.is_empty() {
            let (position, length) = (position as u32, entry.len() as u32);
            self.pieces.push(Piece { position, decision, start: self.size, length });
            self.size += u64::from(length);
        }
        self.file.write_all(entry)
    }

    pub fn assemble(
        mut self,
        out: impl Write,
        format: Format,
        summary: &Summary,
        terminal: Terminal,
    ) -> io::Result<()> {
        let (layout, mut out) = (fleet::layout(format), BufWriter::with_capacity(BUFFER_BYTES, out));
        self.pieces
            .sort_unstable_by_key(|piece| (layout.is_by_outcome.then(|| view::rank(piece.decision)), piece.position));
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        out.write_all(fleet::opening(format, summary, presentation(terminal)).as_bytes())?;
        let (mut entry, mut written, mut listed) = (Vec::new(), 0, 0);
        let ([before_passes, after_passes], mut is_among_passes) = (fleet::around_passes(format, summary), false);
        for piece in &self.pieces {
            // The first entry is shown whatever its size.
            if listed > 0 && written + u64::from(piece.length) > layout.most_bytes {
                continue;
            }
            written += u64::from(piece.length);
            if piece.decision == Some(Decision::Pass) && !is_among_passes {
                is_among_passes = true;
                out.write_all(before_passes.as_bytes())?;
            }
            entry.resize(piece.length as usize, 0);
            file.seek(SeekFrom::Start(piece.start))?;
            file.read_exact(&mut entry)?;
            out.write_all(if listed > 0 { layout.separator } else { "" }.as_bytes())?;
            out.write_all(&entry)?;
            listed += 1;
        }
        if is_among_passes {
            out.write_all(after_passes.as_bytes())?;
        }
        out.write_all(fleet::closing(format, summary, self.pieces.len() - listed, presentation(terminal)).as_bytes())?;
        out.flush()
    }
}
