//! The files of a static site: an index, and for each agent a page, a report and a badge.

use crate::badge::Badge;
use crate::html::{self, CLOSING, Opening, ReportView, tone_class};
use crate::view;
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::json;
use a2a_evidence_core::report::Report;
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::{slug, visible};
use askama::Template;

/// The folder of the agents' own folders.
pub const AGENTS: &str = "agents";
pub const AGENT_FILES: [&str; 3] = ["index.html", "report.json", "badge.svg"];

pub struct Agent {
    pub row: Row,
    /// In the order of [`AGENT_FILES`].
    pub files: [String; 3],
}

/// An agent's line in the index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    /// Failures come first.
    rank: u8,
    pub folder: String,
    html: String,
}

#[derive(Template)]
#[template(path = "site-row.html")]
struct RowView<'a> {
    report: &'a Report,
    folder: &'a str,
    rank: u8,
}

#[derive(Template)]
#[template(path = "site-index.html")]
struct Index<'a> {
    rows: &'a [Row],
}

/// It depends on the target alone, so links last when other targets come and go.
fn folder_of(report: &Report) -> String {
    let target = report.source.target.as_str();
    let (target, query) = match report.fleet.as_ref().and_then(|place| place.query.as_deref()) {
        Some(query) => (target.split('#').next().unwrap_or(target), query),
        None => (target, ""),
    };
    let name = target.split_once("://").map_or(target, |(_, rest)| rest).to_ascii_lowercase();
    let name = name.trim_end_matches("/.well-known/agent-card.json").trim_end_matches(".json");
    format!("{}-{}", slug(name, 60), &sha256_hex(format!("{target}\n{query}").as_bytes())[..16])
}

pub fn agent(report: &Report, wording: Wording) -> Agent {
    let (folder, rank) = (folder_of(report), view::rank(report.decision));
    let links = r#"<p class="muted"><a href="../../index.html">All agents</a> · <a href="report.json">JSON report</a> · <a href="badge.svg">Badge</a></p>"#;
    let opening = Opening { title: &html::title(report), has_script: false };
    let page = format!("{opening}\n{links}\n{}{CLOSING}", ReportView { report, listing: None, wording });
    let html = RowView { report, folder: &folder, rank }.to_string();
    Agent {
        row: Row { rank, folder, html },
        files: [page, json::pretty(report), Badge::of_decision(report).to_string()],
    }
}

/// The files at the top, by name. The index comes last, since it makes the others known.
pub fn top(summary: &Summary, rows: &mut Vec<Row>) -> [(&'static str, String); 4] {
    rows.sort_unstable();
    rows.dedup_by(|a, b| a.folder == b.folder);
    let index = format!("{}{}{CLOSING}", html::summary_opening(summary, true), Index { rows });
    [
        (".nojekyll", String::new()),
        ("site.js", include_str!("../templates/site.js").to_owned()),
        ("summary.json", json::pretty(summary)),
        ("index.html", index),
    ]
}
