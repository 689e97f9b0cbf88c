//! Reports in each output format. Renderers decide nothing, and keep card text literal.
//!
//! This crate serves the other crates of a2a-evidence, and changes freely.

pub mod badge;
pub mod catalogue;
pub mod comparison;
pub mod fleet;
mod format;
pub mod html;
mod junit;
pub mod listing;
mod markdown;
pub mod review;
mod sarif;
pub mod site;
mod tally;
mod terminal;
mod text;
pub mod view;

pub use format::{Format, Presentation};
pub use terminal::Terminal;
pub use text::remainder;

use a2a_evidence_core::json;
use a2a_evidence_core::report::Report;

/// A whole document for one report.
pub fn report(report: &Report, format: Format, presentation: Presentation) -> String {
    match format {
        Format::Text => text::report(report, presentation),
        Format::Json => json::pretty(report),
        Format::Jsonl => json::line(report),
        Format::Sarif => sarif::report(report, presentation.wording),
        Format::Junit => junit::report(report),
        Format::Markdown => markdown::report(report, presentation.wording),
        Format::Html => html::report(report, presentation.wording),
    }
}
