//! Wrapping and colour for text output.

use a2a_evidence_core::text::{defuse_log_commands, visible};
use anstyle::{AnsiColor, Style};
use std::fmt::Write;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terminal {
    pub has_colour: bool,
    pub width: usize,
}

impl Default for Terminal {
    fn default() -> Self {
        Self { has_colour: false, width: 80 }
    }
}

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const BLUE: Style = AnsiColor::Blue.on_default().bold();

/// Text being laid out. Control characters in what is added are spelled out.
pub struct Page {
    terminal: Terminal,
    text: String,
}

impl Page {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, text: String::with_capacity(2048) }
    }

    pub fn width(&self) -> usize {
        self.terminal.width
    }

    pub fn push(&mut self, style: Style, text: &str) -> &mut Self {
        // GitHub's runner obeys a line that starts with `::`, even after white space.
        if text.trim_start().starts_with(':')
            && self.text.rsplit('\n').next().is_some_and(|line| line.trim().is_empty())
        {
            self.text.push('\\');
        }
        let style = if self.terminal.has_colour { style } else { PLAIN };
        let _ = write!(self.text, "{style}{}{style:#}", visible(text));
        self
    }

    pub fn end_line(&mut self) -> &mut Self {
        self.text.push('\n');
        self
    }

    pub fn line(&mut self, style: Style, text: &str) -> &mut Self {
        self.push(style, text).end_line()
    }

    /// A label, then text that wraps under itself. Words stay whole, so URLs and digests can be copied.
    pub fn labelled(&mut self, label_style: Style, label: &str, style: Style, text: &str) -> &mut Self {
        let indent = label.width();
        let options = textwrap::Options::new(self.terminal.width.saturating_sub(indent).max(20))
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.push(label_style, label);
        for (index, line) in textwrap::wrap(text, options).iter().enumerate() {
            if index > 0 {
                self.text.extend(std::iter::repeat_n(' ', indent));
            }
            self.line(style, line);
        }
        self
    }

    pub fn paragraph(&mut self, indent: usize, style: Style, text: &str) -> &mut Self {
        self.labelled(PLAIN, &" ".repeat(indent), style, text)
    }

    pub fn finish(self) -> String {
        defuse_log_commands(self.text)
    }
}
