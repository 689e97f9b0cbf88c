//! One self-contained page: no script, no outside asset.

use super::view::{self, Tone};
use crate::report::{Finding, Report};
use crate::text::visible;
use askama::Template;

pub const STYLE: &str = include_str!("../../templates/style.css");

/// Findings of a rule beyond these fold away.
const UNFOLDED: usize = 3;

#[derive(Template)]
#[template(path = "document.html")]
struct Document<'a> {
    title: &'a str,
    body: &'a str,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportView<'a> {
    report: &'a Report,
}

/// A message, with its literal runs set as code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for run in view::runs(message) %}{% if run.is_literal %}<code>{{ run.text }}</code>\
        {% else %}{{ run.text }}{% endif %}{% endfor %}"
)]
pub struct Prose<'a> {
    message: &'a str,
}

impl askama::filters::HtmlSafe for Prose<'_> {}

pub fn prose(message: &str) -> Prose<'_> {
    Prose { message }
}

pub fn tone_class(tone: &Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Unsure => "unsure",
        Tone::Neutral => "neutral",
    }
}

fn shares_fix(group: &[&Finding]) -> bool {
    group.iter().all(|finding| finding.fix == group[0].fix)
}

pub fn report(report: &Report) -> String {
    document(&format!("{}: {}", view::outcome(report).0, visible(&view::subject(report))), &article(report))
}

pub fn article(report: &Report) -> String {
    ReportView { report }.render().expect("rendering to memory")
}

/// `body` must be markup that a template made.
pub fn document(title: &str, body: &str) -> String {
    super::terminal::defuse_log_commands(Document { title, body }.render().expect("rendering to memory") + "\n")
}
