//! One self-contained page: no script, no outside asset.

use crate::listing::Listing;
use crate::tally;
use crate::view::{self, Tone};
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::report::probe::{CheckStatus, Support};
use a2a_evidence_core::report::{Finding, Report};
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::{defuse_log_commands, visible};
use askama::Template;

pub const STYLE: &str = include_str!("../templates/style.css");

/// Findings of a rule beyond these fold away.
const UNFOLDED: usize = 3;

/// Findings of a rule beyond these are only counted.
const LISTED: usize = 200;

pub const CLOSING: &str = "\n</main>\n</body>\n</html>\n";

#[derive(Template)]
#[template(path = "opening.html")]
pub(crate) struct Opening<'a> {
    pub title: &'a str,
    pub has_script: bool,
}

#[derive(Template)]
#[template(path = "fleet.html")]
struct FleetView<'a> {
    summary: &'a Summary,
}

#[derive(Template)]
#[template(path = "fleet-entry.html")]
struct FleetEntry<'a> {
    report: &'a Report,
    view: ReportView<'a>,
}

#[derive(Template)]
#[template(path = "report.html")]
pub struct ReportView<'a> {
    pub report: &'a Report,
    /// The card's text, where it is at hand.
    pub listing: Option<Listing<'a>>,
    /// For the advice that the page adds.
    pub wording: Wording,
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

fn support_class(support: &Support) -> &'static str {
    match support {
        Support::Supported => "good",
        Support::Partial | Support::LegacyAlias => "unsure",
        _ => "neutral",
    }
}

fn check_status(status: &CheckStatus) -> (&'static str, &'static str) {
    match status {
        CheckStatus::Pass => ("pass", "good"),
        CheckStatus::Fail => ("fail", "bad"),
        CheckStatus::Skip => ("skip", "neutral"),
    }
}

fn shares_fix(group: &[&Finding]) -> bool {
    group.iter().all(|finding| finding.fix == group[0].fix)
}

pub fn title(report: &Report) -> String {
    format!("{}: {}", view::outcome(report).0, visible(&view::subject(report)))
}

pub fn report(report: &Report, wording: Wording) -> String {
    defuse_log_commands(format!(
        "{}\n{}{CLOSING}",
        Opening { title: &title(report), has_script: false },
        ReportView { report, listing: None, wording }
    ))
}

pub(crate) fn summary_opening(summary: &Summary, has_script: bool) -> String {
    defuse_log_commands(format!(
        "{}\n{}\n",
        Opening { title: &tally::headline(summary).2, has_script },
        FleetView { summary }
    ))
}

pub fn fleet_entry(report: &Report, wording: Wording) -> String {
    defuse_log_commands(format!("{}\n", FleetEntry { report, view: ReportView { report, listing: None, wording } }))
}
