//! A one-line progress bar on a terminal's standard error.

use a2a_evidence_core::summary::Summary;
use std::io::{self, Write};
use std::time::{Duration, Instant};

const BAR_WIDTH: usize = 24;
const REDRAW_AFTER: Duration = Duration::from_millis(100);

pub struct Progress {
    total: usize,
    width: usize,
    drawn_at: Instant,
}

impl Progress {
    pub fn new(total: usize, width: usize) -> Self {
        Self { total, width, drawn_at: Instant::now() }
    }

    pub fn update(&mut self, so_far: &Summary) {
        if self.drawn_at.elapsed() < REDRAW_AFTER {
            return;
        }
        self.drawn_at = Instant::now();
        let filled = BAR_WIDTH * so_far.targets / self.total.max(1);
        let bar = "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled);
        let (failed, incomplete) = (so_far.decisions.fail, so_far.decisions.incomplete);
        self.draw(&format!("{bar} {}/{}, {failed} failed, {incomplete} incomplete", so_far.targets, self.total));
    }

    fn draw(&self, line: &str) {
        let _ = write!(io::stderr(), "\r{line:width$.width$}\r", width = self.width - 1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.draw("");
    }
}
