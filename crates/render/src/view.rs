//! What the formats for people say about a report, worded once.
//!
//! Every string here follows the rule for messages: card text stands only between backticks.

use a2a_evidence_core::advice::{Advice, Wording};
use a2a_evidence_core::report::probe::{CheckStatus, Contact, Counts, InterfaceReport, ProbeReport, Support};
use a2a_evidence_core::report::{
    Attempt, CardReading, ClientReport, Decision, DiagnosticReport, Finding, Fixable, KeySource, Report,
    SignatureReading, SignatureReport, SourceKind, Threshold, Verdict,
};
use a2a_evidence_core::text::{count, quote, quote_list, quote_up_to, visible};
use a2a_evidence_core::{limits, secrets};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Unsure,
    Neutral,
}

/// A run of a message: prose, or literal text that stood between backticks.
pub struct Run<'a> {
    pub text: &'a str,
    pub is_literal: bool,
}

pub fn runs(message: &str) -> impl Iterator<Item = Run<'_>> {
    message.split('`').enumerate().map(|(index, text)| Run { text, is_literal: index % 2 == 1 })
}

/// Text of any length as one literal run.
pub fn literal(text: &str) -> String {
    format!("`{}`", visible(text).replace('`', r"\u0060"))
}

pub fn outcome(report: &Report) -> (&'static str, Tone) {
    outcome_of(report.decision)
}

pub fn outcome_of(decision: Option<Decision>) -> (&'static str, Tone) {
    match decision {
        Some(Decision::Pass) => ("Pass", Tone::Good),
        Some(Decision::Fail) => ("Fail", Tone::Bad),
        None => ("Incomplete", Tone::Unsure),
    }
}

/// The order of a list that puts failures first.
pub fn rank(decision: Option<Decision>) -> u8 {
    match decision {
        Some(Decision::Fail) => 0,
        None => 1,
        Some(Decision::Pass) => 2,
    }
}

pub fn verdict_tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Verified => Tone::Good,
        Verdict::DoesNotVerify | Verdict::NotAccepted => Tone::Bad,
        Verdict::KeyUnavailable => Tone::Unsure,
        Verdict::Unsigned => Tone::Neutral,
    }
}

/// Verdict, grade and number of findings, for a list of many cards.
pub fn in_short(report: &Report) -> String {
    let verdict = report.verdict().map(|verdict| verdict.name().to_owned());
    let findings = report.card.as_ref().map(|_| count(report.findings.len(), "finding"));
    let cause = report.incomplete.as_ref().map(|failure| failure.reason.label().to_owned());
    let other = report.other_version.as_ref().map(|_| "a second card for 0.3".to_owned());
    let parts: Vec<String> = [cause, verdict, report.grade.map(|grade| format!("grade {grade}")), findings, other]
        .into_iter()
        .flatten()
        .collect();
    format!("({})", parts.join(", "))
}

/// Why the inspection ended as it did.
pub fn explanation(report: &Report) -> String {
    let policy = quote(&report.policy.name);
    match (&report.incomplete, report.findings.iter().filter(|finding| finding.blocking).count()) {
        (Some(failure), _) => format!("No decision was reached. {failure}"),
        (None, 0) => format!("The card passes the {policy} policy."),
        (None, 1) => format!("1 finding fails the {policy} policy."),
        (None, blocking) => format!("{blocking} findings fail the {policy} policy."),
    }
}

/// The agent's name and version, or else the target.
pub fn subject(report: &Report) -> String {
    match report
        .card
        .as_ref()
        .and_then(|card| Some((card.name.as_ref().filter(|name| !name.trim().is_empty())?, &card.version)))
    {
        Some((name, Some(version))) => format!("{name} {version}"),
        Some((name, None)) => name.clone(),
        None if report.source.kind == SourceKind::Stdin => "Standard input".to_owned(),
        None => report.source.target.clone(),
    }
}

/// What the verdict says about this card.
pub fn verdict_meaning(report: &Report, wording: Wording) -> String {
    let mut diagnostics =
        report.signature.iter().flat_map(|summary| &summary.signatures).flat_map(|signature| &signature.diagnostic);
    let complete = diagnostics.find(|diagnostic| diagnostic.uncovered.is_empty());
    match (report.card.as_ref().and_then(|card| card.shape), report.verdict(), complete) {
        (_, Some(Verdict::DoesNotVerify), Some(DiagnosticReport { profile, .. })) => format!(
            "The signature is genuine and covers everything that the card says, but the policy does not accept its \
            profile. If that is enough for you, {}{profile}`.",
            wording.phrase(Advice::AcceptProfile)
        ),
        (Some(_), Some(verdict), _) => verdict.meaning().to_owned(),
        _ => "The document is not a readable card, so no signature was checked.".to_owned(),
    }
}

/// Whose key, and over which bytes.
pub fn signature_line(report: &Report, signature: &SignatureReport) -> Option<String> {
    let key = signature.key.as_ref()?;
    let source = match (&key.url, key.source) {
        (Some(url), _) if key.named => format!("from {}, one that you named", quote_up_to(url.as_str(), 200)),
        (Some(url), _) => format!("from {}, on that origin's word alone", quote_up_to(url.as_str(), 200)),
        (None, KeySource::Pinned) => "pinned in the policy".to_owned(),
        (None, KeySource::Baseline) => "from the baseline".to_owned(),
        (None, _) => "from the supplied key set".to_owned(),
    };
    let was_redirected = report.findings.iter().any(|finding| finding.rule == "key-other-origin");
    let whose = if was_redirected && key.url.is_some() { ". That is not the origin that was asked" } else { "" };
    let profile = signature.diagnostic.as_ref().map_or(signature.profile, |diagnostic| diagnostic.profile);
    let result = match (signature.verdict, &signature.diagnostic) {
        (Verdict::Verified, _) => format!("verifies under {profile}"),
        (_, Some(diagnostic)) if diagnostic.uncovered.is_empty() => format!("verifies only under {profile}"),
        (_, Some(diagnostic)) => {
            format!("verifies under {profile} and leaves {} unsigned", count(diagnostic.uncovered.len(), "field"))
        }
        (_, None) => "does not match".to_owned(),
    };
    let (alg, kid) = (signature.alg.as_deref().unwrap_or_default(), signature.kid.as_deref().unwrap_or_default());
    Some(format!("{alg} {result}. Key {} {source}{whose}.", quote(kid)))
}

pub fn signature_lines(report: &Report) -> Vec<String> {
    let signatures = report.signature.iter().flat_map(|summary| &summary.signatures);
    signatures.filter_map(|signature| signature_line(report, signature)).collect()
}

/// What became of the card that the server keeps for other clients.
pub fn other_version_line(report: &Report) -> Option<String> {
    let other = report.other_version.as_ref()?;
    let outcome = outcome(other).0.to_lowercase();
    Some(format!("Clients that send no `A2A-Version` get another card: {outcome} {}.", in_short(other)))
}

/// What an SDK makes of the card, apart from the fields that are to blame.
/// An SDK that accepts a signature which is not `verified` is no good news.
pub fn client_outcome(client: &ClientReport, report: &Report) -> (String, Tone) {
    let tone = match (client.card, client.signature) {
        (CardReading::Reads, None) => Tone::Good,
        (CardReading::Reads, Some(SignatureReading::Accepts)) if report.verdict() == Some(Verdict::Verified) => {
            Tone::Good
        }
        _ => Tone::Unsure,
    };
    let signature = client.signature.filter(|_| client.card != CardReading::Refuses);
    let signature = signature.map(|signature| format!(", {} the signature", signature.name())).unwrap_or_default();
    (format!("{} the card{signature}", client.card.name()), tone)
}

/// The end of that sentence.
pub fn because_of(client: &ClientReport) -> String {
    if client.pointers.is_empty() { String::new() } else { format!(", because of {}", quote_list(&client.pointers)) }
}

/// How many findings `fix` can mend, if any.
pub fn fixable_line(report: &Report, wording: Wording) -> Option<String> {
    let number = |kind| report.findings.iter().filter(|finding| finding.fixable == Some(kind)).count();
    let (can_mend, guessing) = (wording.phrase(Advice::RunFix), wording.phrase(Advice::AllowGuesses));
    match (number(Fixable::Safe), number(Fixable::Unsafe)) {
        (0, 0) => None,
        (safe, 0) => Some(format!("{can_mend} {}.", count(safe, "finding"))),
        (0, risky) => Some(format!("{can_mend} {} {guessing}.", count(risky, "finding"))),
        (safe, risky) => Some(format!("{can_mend} {}, and {risky} more {guessing}.", count(safe, "finding"))),
    }
}

/// A target among many, with the agent's name where masking leaves too little to tell it by.
pub fn name_beside_target(report: &Report) -> String {
    match report.card.as_ref().and_then(|card| card.name.as_deref()) {
        Some(name) if report.source.target.contains(secrets::MASK) => format!("{} ", quote(name)),
        _ => String::new(),
    }
}

pub fn probe_line(probe: &ProbeReport) -> String {
    let Counts { pass, fail, skip, .. } = probe.counts;
    format!(
        "The agent publishes a card, {}. Checks: {pass} passed, {fail} failed, {skip} skipped.",
        match probe.outcome {
            Contact::SpeaksA2a => "and speaks A2A",
            Contact::LegacyNamesOnly => "speaks A2A 0.3, and declares v1.0",
            Contact::DoesNotSpeakA2a => "does not speak A2A",
            Contact::NeedsCredentials => "and needs credentials to be checked",
            Contact::Failing => "but is failing",
            Contact::Interrupted => "but the probe was interrupted",
            Contact::Unreachable => "but no endpoint that can be reached",
            Contact::RateLimited => "but its rate limit cut the probe short",
            _ => "but no interface that can be probed",
        }
    )
}

/// For each interface a heading, then its operations by support and its skipped checks by reason.
pub fn interface_lines(probe: &ProbeReport) -> Vec<(String, Vec<String>)> {
    let describe = |(index, interface): (usize, &InterfaceReport)| {
        let latency = interface.latency_ms.map(|ms| format!(" ({ms} ms)")).unwrap_or_default();
        let name = quote(&format!("{} {}", interface.binding, interface.version));
        let heading = format!("{name} at {} {}{latency}.", quote(&interface.url), interface.outcome.label());
        let mut lines = Vec::new();
        for support in [Support::Supported, Support::Partial, Support::LegacyAlias, Support::Unsupported] {
            let operations: Vec<String> = interface
                .coverage
                .iter()
                .filter(|(_, found)| **found == support)
                .map(|(name, _)| format!("{name:?}"))
                .collect();
            lines.extend((!operations.is_empty()).then(|| format!("{}: {}", support.label(), operations.join(", "))));
        }
        let mut skipped: BTreeMap<&str, usize> = BTreeMap::new();
        let checks = probe.checks.iter().filter(|check| check.interface == index && check.status == CheckStatus::Skip);
        checks.for_each(|check| *skipped.entry(&check.detail).or_default() += 1);
        let main_reason = skipped
            .into_iter()
            .filter(|(_, number)| *number > 4 || interface.outcome == Contact::Untested)
            .max_by_key(|(_, number)| *number);
        lines.extend(main_reason.map(|(why, number)| format!("skipped {number}: {why}")));
        (heading, lines)
    };
    probe.interfaces.iter().enumerate().take(2 * limits::INTERFACES).map(describe).collect()
}

pub fn scores_line(report: &Report) -> Option<String> {
    let scores = report.scores?;
    let availability = scores.availability.map(|score| format!(", availability {score}")).unwrap_or_default();
    let readiness = if scores.production_ready { "production ready" } else { "not production ready" };
    Some(format!("compliance {}, trust {}{availability}, {readiness}", scores.compliance, scores.trust))
}

/// Findings of one rule and standing, in the report's order.
pub fn groups(report: &Report) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut index_of = HashMap::new();
    for finding in &report.findings {
        let index = *index_of.entry((&finding.rule, &finding.waiver)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(finding);
    }
    groups
}

/// How a finding stands, where its severity does not say it all.
pub fn standing(finding: &Finding) -> Option<String> {
    match &finding.waiver {
        Some(waiver) => Some(format!("Waived until {}: {}", waiver.expires, quote_up_to(&waiver.reason, 300))),
        None => finding.advisory.then(|| "Advisory: fails no threshold.".to_owned()),
    }
}

/// The old and the new value of a change, whole, when its message had to cut one of them.
pub fn long_values(finding: &Finding) -> Vec<(&'static str, &str)> {
    let values = [("Before", &finding.before), ("After", &finding.after)];
    let values: Vec<_> = values.into_iter().filter_map(|(label, value)| Some((label, value.as_deref()?))).collect();
    if values.iter().any(|(_, value)| value.chars().count() > 100) { values } else { Vec::new() }
}

/// Where a finding is, unless it is about the whole document.
pub fn place(finding: &Finding) -> Option<String> {
    match finding.pointer.as_str() {
        "" if finding.excerpt.is_none() => None,
        "" => Some(format!("line {}", finding.line)),
        pointer if finding.excerpt.is_none() => Some(literal(pointer)),
        pointer => Some(format!("{}, line {}", literal(pointer), finding.line)),
    }
}

/// Labels, with values that are literal text.
pub fn evidence(report: &Report) -> Vec<(&'static str, String)> {
    let (source, policy) = (&report.source, &report.policy);
    let mut rows = Vec::new();
    if let Some(card) = &report.card {
        rows.push(("SHA-256", card.sha256.clone()));
        rows.extend(card.shape.map(|shape| ("Shape", shape.label().to_owned())));
    }
    rows.push(match (&source.final_url, source.kind) {
        (Some(url), _) => ("Final URL", url.to_string()),
        (None, SourceKind::Stdin) => ("Source", "standard input".to_owned()),
        (None, _) => ("Source", visible(&source.target).into_owned()),
    });
    rows.extend(source.declared_url.as_ref().map(|url| ("Given URL", url.to_string())));
    rows.extend(source.baseline_sha256.clone().map(|digest| ("Baseline", digest)));
    let signatures = report.signature.iter().flat_map(|summary| &summary.signatures);
    rows.extend(signatures.filter_map(|signature| Some(("Key", signature.key.as_ref()?.thumbprint.clone()))));
    rows.push(("Time", source.retrieved_at.to_string()));
    let threshold = match policy.fail_on {
        Threshold::None => "no threshold".to_owned(),
        level => format!("fails on {}", level.name()),
    };
    let required = if policy.require_signature { ", signature required" } else { "" };
    let digest = a2a_evidence_core::text::head(&policy.sha256, 12);
    rows.push((
        "Policy",
        visible(&format!("{} {} ({digest}), {threshold}{required}", policy.name, policy.version)).into_owned(),
    ));
    rows.push(("Tool", format!("{} {}", report.tool.name, report.tool.version)));
    rows
}

/// The requests made, when there is more to them than the final URL and the key's.
pub fn attempts(report: &Report) -> Vec<String> {
    let attempts = &report.source.attempts;
    let is_eventful = |attempt: &Attempt| attempt.failure.is_some() || !attempt.redirects.is_empty();
    let describe = |attempt: &Attempt| {
        let hops: Vec<String> =
            std::iter::once(&attempt.url).chain(&attempt.redirects).map(|url| literal(url.as_str())).collect();
        let result = match (&attempt.failure, attempt.status) {
            (Some(failure), Some(status @ 400..)) => format!("{status} ({})", failure.reason.label()),
            (Some(failure), _) => failure.reason.label().to_owned(),
            (None, _) => "used".to_owned(),
        };
        format!("{}: {result}", hops.join(" → "))
    };
    if attempts.iter().any(is_eventful) { attempts.iter().map(describe).collect() } else { Vec::new() }
}
