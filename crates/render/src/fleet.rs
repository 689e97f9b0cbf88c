//! Many reports in one document: an opening, an entry for each report, and a closing.

use crate::format::{Format, Presentation};
use crate::{html, junit, markdown, sarif, text};
use a2a_evidence_core::json;
use a2a_evidence_core::report::Report;
use a2a_evidence_core::summary::Summary;

pub use crate::text::summary as text_summary;

/// How a format's entries are put together.
pub struct Layout {
    pub separator: &'static str,
    /// Failures first, and not in the order of the targets.
    pub is_by_outcome: bool,
    /// Past this size, entries are shortened, and then only counted. Those of passing targets go first.
    pub most_bytes: u64,
}

/// How the entries fared under the layout's limit.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// Those that were written, whole or not.
    pub listed: usize,
    pub shortened: usize,
    pub unlisted: usize,
    /// Of those, the ones whose target did not pass.
    pub unlisted_trouble: usize,
}

pub fn layout(format: Format) -> Layout {
    Layout {
        separator: if matches!(format, Format::Json | Format::Sarif) { ",\n" } else { "" },
        is_by_outcome: matches!(format, Format::Markdown | Format::Html),
        most_bytes: match format {
            Format::Markdown => 45_000,
            Format::Sarif => sarif::MOST_BYTES as u64,
            Format::Junit => junit::MOST_BYTES,
            _ => u64::MAX,
        },
    }
}

/// What comes before the first entry.
pub fn opening(format: Format, summary: &Summary, presentation: Presentation) -> String {
    match format {
        Format::Text | Format::Jsonl => String::new(),
        Format::Json => format!("{{\n\"summary\": {},\n\"reports\": [\n", json::pretty(summary).trim_end()),
        Format::Sarif => sarif::fleet_opening(summary, presentation.wording),
        Format::Junit => junit::OPENING.to_owned(),
        Format::Markdown => markdown::fleet_opening(summary),
        Format::Html => html::summary_opening(summary, false),
    }
}

/// What goes before and after the entries of the targets that pass.
pub fn around_passes(format: Format, summary: &Summary) -> [String; 2] {
    match format {
        Format::Markdown => [
            format!("\n<details><summary>{} passed</summary>\n\n", summary.decisions.pass),
            "\n</details>\n\n".to_owned(),
        ],
        _ => Default::default(),
    }
}

/// `number` tells the reports of one document apart.
pub fn entry(format: Format, report: &Report, number: usize, presentation: Presentation) -> String {
    match format {
        Format::Text => text::brief(report, presentation),
        Format::Jsonl => json::line(report),
        Format::Json => {
            let mut line = json::line(report);
            line.pop();
            line
        }
        Format::Sarif => sarif::fleet_entry(report, sarif::Weight::Other),
        Format::Junit => junit::suite(report, number),
        Format::Markdown => markdown::fleet_entry(report),
        Format::Html => html::fleet_entry(report, presentation.wording),
    }
}

/// What stands for the entry when the document is too large, in the formats that have such a form.
pub fn short_entry(format: Format, report: &Report, number: usize) -> Option<String> {
    match format {
        Format::Sarif => Some(sarif::fleet_entry(report, sarif::Weight::Essential)),
        Format::Junit => Some(junit::short_suite(report, number)),
        _ => None,
    }
}

/// What comes after the last entry.
pub fn closing(format: Format, summary: &Summary, fit: Fit, presentation: Presentation) -> String {
    match format {
        Format::Text => text::summary(summary, presentation.terminal),
        Format::Json => "\n]\n}\n".to_owned(),
        Format::Sarif => sarif::fleet_closing(summary, fit.listed > 0, fit.shortened + fit.unlisted),
        Format::Junit => junit::fleet_closing(summary, fit),
        Format::Html => html::CLOSING.to_owned(),
        Format::Markdown if fit.unlisted > 0 => format!("- And {} more.\n", fit.unlisted),
        Format::Markdown | Format::Jsonl => String::new(),
    }
}
