//! Turns what the rules see into findings, as the policy weighs them and as far as a report has room.

use super::mends::as_text_edits;
use super::seal::Seal;
use super::waivers::Waivers;
use crate::json::{NodeId, Place};
use crate::limits;
use crate::masked::{Location, MaskedCard};
use crate::policy::Policy;
use crate::report::{Finding, Severity, SourceKind, TextEdit};
use crate::rules::{Effect, Entry, Observation, Observations, Received, Subject, observe};
use std::borrow::Cow;

/// Of each rule, when the report is full.
const ALWAYS_LISTED: usize = 3;

/// A finding with what the decision and the scores still need to know about it.
pub struct Weighed<'p> {
    pub finding: Finding,
    pub entry: Entry<'p>,
    pub subject: Option<NodeId>,
    pub is_provisional: bool,
}

pub struct Scales<'p, 'm> {
    policy: &'p Policy,
    masked: &'m MaskedCard<'m>,
    is_signature_required: bool,
    /// `fix` works on the main card alone.
    is_nested: bool,
    /// SARIF repeats the target in every result.
    target_bytes: usize,
    /// Bytes of text that the report can still take.
    room: usize,
    /// The rules on the result, which the first round leaves for the second.
    postponed: Vec<Entry<'p>>,
    pub waivers: Waivers<'p>,
    pub rules_run: Vec<Cow<'static, str>>,
}

impl<'p, 'm> Scales<'p, 'm> {
    pub fn new(document: &Received, masked: &'m MaskedCard, policy: &'p Policy) -> Self {
        let capture = document.capture;
        let is_nested = matches!(capture.kind, SourceKind::Extended | SourceKind::OtherVersion);
        Self {
            policy,
            masked,
            is_signature_required: document.terms.demand.is_some(),
            is_nested,
            target_bytes: capture.target.len(),
            room: if is_nested { limits::FINDING_BYTES / 8 } else { limits::FINDING_BYTES },
            postponed: Vec::new(),
            waivers: Waivers::of(capture, policy.settings()),
            rules_run: Vec::with_capacity(96),
        }
    }

    /// Runs the rules that the policy leaves on, apart from those on the result.
    pub fn weigh(&mut self, subject: Subject) -> Vec<Weighed<'p>> {
        self.run(self.policy.catalogue().entries(), subject)
    }

    /// Runs those, once `subject` has a standing.
    pub fn weigh_result(&mut self, subject: Subject) -> Vec<Weighed<'p>> {
        let postponed = std::mem::take(&mut self.postponed);
        self.run(postponed.into_iter(), subject)
    }

    fn run(&mut self, entries: impl Iterator<Item = Entry<'p>>, subject: Subject) -> Vec<Weighed<'p>> {
        let (mut seen, seal) = (Vec::new(), subject.facts.and_then(|facts| Seal::of(facts.card, facts.signatures)));
        let (settings, mut observations) = (self.policy.settings(), Observations::default());
        entries.for_each(|entry| {
            let rule = entry.borrowed();
            if !subject.is_the_round_of(&rule) {
                self.postponed.push(entry);
            } else if let Some(severity) = settings.severity_of(&rule, self.is_signature_required)
                && observe(&rule, subject, &mut observations)
            {
                self.rules_run.push(entry.text(|rule| rule.id));
                if !observations.listed.is_empty() {
                    seen.push((entry, severity, std::mem::take(&mut observations)));
                }
            }
        });
        for observation in seen.iter_mut().flat_map(|(.., observations)| &mut observations.listed) {
            observation.mend.take_if(|mend| self.is_nested || seal.as_ref().is_some_and(|seal| !seal.survives(mend)));
        }
        if seen.is_empty() { Vec::new() } else { self.list(seen) }
    }

    fn list(&mut self, seen: Vec<(Entry<'p>, Severity, Observations)>) -> Vec<Weighed<'p>> {
        let listed = || seen.iter().flat_map(|(.., observations)| &observations.listed);
        let places: Vec<Place> = listed().map(|one| one.place).collect();
        let mut edits = as_text_edits(&Vec::from_iter(listed().flat_map(|one| &one.mend)), self.masked).into_iter();
        let (locator, mut indexes) = (self.masked.locate(&places), 0..);
        let mut weighed = Vec::new();
        for (entry, severity, observations) in seen {
            let mut unlisted = observations.unlisted;
            for ((rank, observation), index) in observations.listed.into_iter().enumerate().zip(&mut indexes) {
                let edits = observation.mend.as_ref().and_then(|_| edits.next()).unwrap_or_default();
                if self.room == 0 && rank >= ALWAYS_LISTED {
                    unlisted += 1;
                } else {
                    weighed.push(self.finding(entry, severity, observation, locator.location(index), edits));
                }
            }
            if unlisted > 0 {
                // On the whole card, so that no narrow waiver covers it.
                let rest = Observation::new(
                    Place::Document,
                    format!("This rule has {unlisted} more findings than a report lists."),
                );
                weighed.push(self.finding(entry, severity, rest, Location::DOCUMENT, Vec::new()));
            }
        }
        weighed
    }

    fn finding(
        &mut self,
        entry: Entry<'p>,
        severity: Severity,
        observation: Observation,
        location: Location,
        edits: Vec<TextEdit>,
    ) -> Weighed<'p> {
        let (rule, settings) = (entry.rule(), self.policy.settings());
        let (advisory, waiver) = (settings.is_advisory(&rule), self.waivers.lift(&rule, &location.pointer));
        let counts = !advisory && waiver.is_none();
        let [before, after] = observation.values.map(|value| Some(self.masked.scrub_whole(&value?)));
        let finding = Finding {
            before,
            after,
            rule: entry.text(|rule| rule.id),
            severity,
            advisory,
            blocking: rule.effect == Effect::Gate
                || (counts && (observation.is_decisive || settings.fail_on.is_met_by(severity))),
            pointer: location.pointer,
            line: location.position.line,
            column: location.position.column,
            message: self.masked.scrub(observation.message),
            fix: observation.fix.map_or_else(|| entry.text(|rule| rule.fix), |fix| self.masked.scrub(fix).into()),
            fixable: observation.mend.filter(|_| waiver.is_none()).map(|mend| mend.fixable),
            edits: if waiver.is_none() { edits } else { Vec::new() },
            excerpt: location.excerpt,
            waiver,
        };
        self.room = self.room.saturating_sub(finding.text_bytes() + self.target_bytes);
        Weighed { finding, entry, subject: observation.subject, is_provisional: observation.is_provisional }
    }
}
