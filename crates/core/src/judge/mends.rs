//! The corrections that the rules propose: for `fix` to make, and for a report to show.

use super::keys;
use super::seal::Seal;
use super::waivers::Waivers;
use crate::capture::Capture;
use crate::card::Card;
use crate::json::{self, Editor, Json};
use crate::masked::MaskedCard;
use crate::policy::Policy;
use crate::report::TextEdit;
use crate::rules::{Facts, Mend, Observations, Received, Subject, observe};
use crate::{secrets, signature};

pub struct Proposal<'p> {
    pub rule: &'p str,
    pub mend: Mend,
    pub breaks_a_signature: bool,
}

/// For the document `root` in place of the captured one. Rules that are off and findings that are waived propose nothing.
pub fn proposals<'p>(root: &Json, capture: &Capture, policy: &'p Policy) -> Vec<Proposal<'p>> {
    let (settings, card) = (policy.settings(), Card::read(root));
    let document = Received { capture, terms: keys::terms(capture, settings), bytes: &[], parsed: Ok(root) };
    let parts = card.map(|card| {
        (card, card.notable_values(), card.endpoints(), signature::assess(card, &keys::trust(card, capture, settings)))
    });
    let facts = parts
        .as_ref()
        .map(|(card, typed, endpoints, signatures)| Facts::of(&document, *card, typed, endpoints, signatures));
    let seal = facts.as_ref().and_then(|facts| Seal::of(facts.card, facts.signatures));
    let (subject, mut waivers) =
        (Subject { document: &document, facts: facts.as_ref(), standing: None }, Waivers::of(capture, settings));

    let mut proposals = Vec::new();
    for entry in policy.catalogue().entries() {
        let rule = entry.rule();
        if !rule.is_fixable || settings.severity_of(&rule, false).is_none() {
            continue;
        }
        let mut seen = Observations::unlimited();
        observe(&rule, subject, &mut seen);
        for observation in seen.listed {
            let is_waived =
                document.terms.has_waivers && waivers.lift(&rule, &observation.place.pointer_in(root)).is_some();
            let Some(mend) = observation.mend.filter(|_| !is_waived) else { continue };
            proposals.push(Proposal {
                rule: rule.id,
                breaks_a_signature: seal.as_ref().is_some_and(|seal| !seal.survives(&mend)),
                mend,
            });
        }
    }
    proposals
}

/// Each mend as changes of text. One that would repeat what a report masks has none.
pub fn as_text_edits(mends: &[&Mend], masked: &MaskedCard) -> Vec<Vec<TextEdit>> {
    let Some(root) = masked.root.filter(|_| !mends.is_empty()) else { return Vec::new() };
    let editor = Editor::new(masked.text, root);
    let is_showable = |text: &str| secrets::mask(text) == text && masked.scrub_whole(text) == text;
    let splices: Vec<_> = mends.iter().map(|mend| editor.splices(&mend.edits)).collect();
    let offsets: Vec<usize> =
        splices.iter().flatten().flat_map(|splice| [splice.range.start, splice.range.end]).collect();
    let positions = json::positions(masked.text, &offsets);
    let mut ranges = positions.as_chunks().0.iter();
    let edits = splices.into_iter().map(|own| {
        let edits = own.into_iter().zip(&mut ranges).map(|(splice, [start, end])| TextEdit {
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            text: splice.text,
        });
        Some(Vec::from_iter(edits)).filter(|edits| edits.iter().all(|edit| is_showable(&edit.text))).unwrap_or_default()
    });
    edits.collect()
}
