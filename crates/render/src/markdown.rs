//! GitHub-flavoured Markdown for a job summary or a pull-request comment.
//!
//! Card text goes only into code spans, where no link, mention or HTML is recognised.

use crate::tally;
use crate::view::{self, literal};
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::report::{Decision, Finding, Report};
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::{count, defuse_log_commands};
use std::fmt::Write;

/// Keeps a report within the 65,536 characters of a GitHub comment.
const MOST_BYTES: usize = 55_000;
const MOST_PER_RULE: usize = 10;

pub fn report(report: &Report, wording: Wording) -> String {
    let mut out = String::new();
    let _ = writeln!(out, "## {}: {}\n", view::outcome(report).0, prose(&literal(&view::subject(report))));
    let _ = writeln!(out, "{}\n", prose(&view::explanation(report)));
    if let Some(verdict) = report.verdict() {
        let _ =
            writeln!(out, "- **Signature: `{}`.** {}", verdict.name(), prose(&view::verdict_meaning(report, wording)));
        for line in view::signature_lines(report) {
            let _ = writeln!(out, "  - {}", prose(&line));
        }
    }
    for client in &report.clients {
        let outcome = view::client_outcome(client, report).0 + &view::because_of(client);
        let _ = writeln!(out, "- **`{}`** {}.", client.client.label(), prose(&outcome));
    }
    if let Some(line) = view::other_version_line(report) {
        let _ = writeln!(out, "- **For 0.3.** {}", prose(&line));
    }
    if let Some(probe) = &report.probe {
        let _ = writeln!(out, "- **Probe.** {}", view::probe_line(probe));
        for (heading, lines) in view::interface_lines(probe) {
            let _ = writeln!(out, "  - {}", prose(&heading));
            lines.iter().for_each(|line| _ = writeln!(out, "    - {}", prose(line)));
        }
    }
    if let Some((grade, scores)) = report.grade.zip(view::scores_line(report)) {
        let _ = writeln!(out, "- **Grade {grade}:** {scores}.");
    }
    let mut unlisted = 0;
    for group in view::groups(report) {
        if out.len() > MOST_BYTES {
            unlisted += group.len();
        } else {
            findings(&mut out, &group);
        }
    }
    if unlisted > 0 {
        let _ = writeln!(out, "\nThe JSON report has {} more.", count(unlisted, "finding"));
    }
    if let Some(line) = view::fixable_line(report, wording) {
        let _ = writeln!(out, "\n{}", prose(&line));
    }
    out.push_str("\n<details><summary>Evidence and limits</summary>\n\n");
    for (label, value) in view::evidence(report) {
        let _ = writeln!(out, "- {label}: {}", prose(&literal(&value)));
    }
    for attempt in view::attempts(report) {
        let _ = writeln!(out, "- Tried {}", prose(&attempt));
    }
    let _ = writeln!(out, "\n{}\n\n</details>", report.limitations.join(" "));
    defuse_log_commands(out)
}

fn findings(out: &mut String, group: &[&Finding]) {
    let first = group[0];
    let effect = if first.blocking { " (fails the card)" } else { "" };
    let _ = writeln!(out, "\n### {} `{}`{effect}\n", first.severity.name(), first.rule);
    if let Some(standing) = view::standing(first) {
        let _ = writeln!(out, "{}\n", prose(&standing));
    }
    for (index, finding) in group.iter().enumerate() {
        let is_a_change = finding.before.is_some() || finding.after.is_some();
        if (index >= MOST_PER_RULE && !is_a_change) || (index > 0 && out.len() > MOST_BYTES) {
            let _ = writeln!(out, "- And {} more.", group.len() - index);
            break;
        }
        let place = view::place(finding).map(|place| format!(" ({place})")).unwrap_or_default();
        let _ = writeln!(out, "- {}", prose(&format!("{}{place}", finding.message)));
        whole_values(out, "  ", finding);
        if index == 0 || group[index - 1].fix != finding.fix {
            let _ = writeln!(out, "  - **Fix:** {}", prose(&finding.fix));
        }
    }
}

fn whole_values(out: &mut String, indent: &str, finding: &Finding) {
    for (label, value) in view::long_values(finding) {
        let _ = writeln!(out, "{indent}- {label}: {}", literal(value));
    }
}

pub fn prose(message: &str) -> String {
    let mut out = String::with_capacity(message.len());
    for run in view::runs(message).filter(|run| !run.text.is_empty()) {
        if run.is_literal {
            let _ = write!(out, "`{}`", run.text);
            continue;
        }
        for c in run.text.chars() {
            if r"\*_[]<>&|~#$".contains(c) {
                out.push('\\');
            }
            out.push(c);
        }
    }
    out
}

pub fn fleet_opening(summary: &Summary) -> String {
    let (outcome, _, totals) = tally::headline(summary);
    let mut out = format!("## {outcome}: {totals}\n\n");
    if !summary.verdicts.is_empty() {
        let _ = writeln!(out, "Signatures: {}.\n\n| Rule | Found in |\n|---|---|", prose(&tally::verdicts(summary)));
    }
    tally::rules(summary).iter().for_each(|(rule, tally)| _ = writeln!(out, "| {} | {tally} |", literal(rule)));
    if !summary.conflicts.is_empty() {
        out.push_str("\n### Conflicts\n\n");
        tally::conflicts(summary).iter().for_each(|line| _ = writeln!(out, "- {}", prose(line)));
    }
    defuse_log_commands(out + "\n### Targets\n\n")
}

pub fn fleet_entry(report: &Report) -> String {
    let mut out = format!(
        "- **{}** {} {}\n",
        view::outcome(report).0,
        literal(&report.source.target),
        prose(&(view::name_beside_target(report) + &view::in_short(report)))
    );
    if report.decision != Some(Decision::Pass) {
        if let Some(failure) = &report.incomplete {
            let _ = writeln!(out, "  - {}", prose(&failure.message));
        }
        let blocking: Vec<&Finding> = report.findings.iter().filter(|finding| finding.blocking).collect();
        // Whoever approves a change must see all of it.
        let is_shown =
            |(index, finding): &(usize, &&Finding)| *index < 5 || finding.before.is_some() || finding.after.is_some();
        let shown: Vec<_> = blocking.iter().enumerate().filter(is_shown).collect();
        for (_, finding) in &shown {
            let _ = writeln!(out, "  - {}", prose(&finding.message));
            whole_values(&mut out, "    ", finding);
        }
        if shown.len() < blocking.len() {
            let _ = writeln!(out, "  - And {} more.", blocking.len() - shown.len());
        }
    }
    defuse_log_commands(out)
}
