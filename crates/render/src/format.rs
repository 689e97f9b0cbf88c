//! How a report is to be shown.

use crate::terminal::Terminal;
use a2a_evidence_core::advice::Wording;

/// An output format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    Text,
    /// The report itself.
    Json,
    /// The same, on one line.
    Jsonl,
    /// For code scanning.
    Sarif,
    /// For a test dashboard.
    Junit,
    /// For a job summary or a comment.
    Markdown,
    /// One self-contained page.
    Html,
}

/// What depends on where a report is shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Presentation {
    /// For text.
    pub terminal: Terminal,
    /// For the advice that a format adds. The report's own is worded before it is rendered.
    pub wording: Wording,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 7] =
        [Self::Text, Self::Json, Self::Jsonl, Self::Sarif, Self::Junit, Self::Markdown, Self::Html];

    /// As users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Sarif => "sarif",
            Self::Junit => "junit",
            Self::Markdown => "markdown",
            Self::Html => "html",
        }
    }
}
