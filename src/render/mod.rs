//! Reports in each output format. Renderers decide nothing, and keep card text literal.

pub mod catalogue;
pub mod comparison;
pub mod fleet;
pub(crate) mod html;
pub mod json;
mod junit;
mod markdown;
mod sarif;
pub mod terminal;
mod text;
pub(crate) mod view;

pub use terminal::Terminal;
pub use view::{count, span};

use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Jsonl,
    Sarif,
    Junit,
    Markdown,
    Html,
}

/// A whole document for one report.
pub fn report(report: &Report, format: Format, terminal: Terminal) -> String {
    match format {
        Format::Text => text::report(report, terminal),
        Format::Json => json::pretty(report),
        Format::Jsonl => json::line(report),
        Format::Sarif => sarif::report(report),
        Format::Junit => junit::report(report),
        Format::Markdown => markdown::report(report),
        Format::Html => html::report(report),
    }
}
