//! The result of `diff`, for people.

use crate::markdown::prose;
use crate::terminal::{BOLD, DIM, PLAIN, Page, Terminal};
use crate::text::{label, tone_style};
use crate::view::{Tone, literal};
use a2a_evidence_core::report::{ChangeReport, Class, ComparedCard, Comparison, Shape};
use a2a_evidence_core::text::{count, defuse_log_commands};
use std::fmt::Write;

pub fn headline(comparison: &Comparison) -> (&'static str, Tone, String) {
    let Some(changes) = &comparison.changes else {
        let cause = comparison.incomplete.as_ref().map_or("", |failure| &failure.message);
        let side = match (&comparison.old.card, &comparison.new.card) {
            (None, _) => "The old card",
            (_, None) => "The new card",
            _ => "A card for 0.3 clients",
        };
        return ("Incomplete", Tone::Unsure, format!("{side} was not retrieved. {cause}"));
    };
    let Some([old, new]) = shapes(comparison) else {
        return ("Not compared", Tone::Unsure, "A document is not a card.".to_owned());
    };
    let (outcome, tone, mut explanation) = match changes.iter().filter(|change| change.class != Class::Harmless).count()
    {
        _ if changes.is_empty() => ("Same", Tone::Good, "The two cards mean the same.".to_owned()),
        0 => ("Harmless", Tone::Good, format!("{}, and nothing to approve.", count(changes.len(), "change"))),
        notable => ("Changed", Tone::Bad, format!("{}, with {notable} to approve.", count(changes.len(), "change"))),
    };
    if old != new {
        let _ = write!(explanation, " The card's form moved from {} to {}.", old.label(), new.label());
    }
    (outcome, tone, explanation)
}

/// `None` unless both documents are cards.
pub fn shapes(comparison: &Comparison) -> Option<[Shape; 2]> {
    Some([comparison.old.card.as_ref()?.shape?, comparison.new.card.as_ref()?.shape?])
}

pub fn class_tone(class: Class) -> Tone {
    match class {
        Class::Security | Class::Breaking => Tone::Bad,
        Class::Review => Tone::Unsure,
        Class::Harmless => Tone::Neutral,
    }
}

pub fn side(side: &ComparedCard) -> String {
    let shape = side.card.as_ref().and_then(|card| card.shape).zip(side.verdict);
    let facts = shape.map(|(shape, verdict)| format!(" ({}, {})", shape.label(), verdict.name())).unwrap_or_default();
    format!("{}{facts}", literal(&side.target))
}

pub fn text(comparison: &Comparison, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    let (outcome, tone, explanation) = headline(comparison);
    page.labelled(tone_style(tone), &label(&outcome.to_uppercase()), BOLD, &explanation);
    page.labelled(DIM, &label("Old"), PLAIN, &side(&comparison.old)).labelled(
        DIM,
        &label("New"),
        PLAIN,
        &side(&comparison.new),
    );
    changes_as_text(&mut page, comparison.changes.as_deref().unwrap_or_default());
    page.finish()
}

pub(crate) fn changes_as_text(page: &mut Page, changes: &[ChangeReport]) {
    for change in changes {
        page.end_line().labelled(
            tone_style(class_tone(change.class)),
            &label(change.class.name()),
            PLAIN,
            &change.message,
        );
        for (sign, value) in [("-", &change.before), ("+", &change.after)] {
            if let Some(value) = value {
                page.labelled(DIM, &format!("{sign:>10} "), PLAIN, value);
            }
        }
    }
}

pub fn markdown(comparison: &Comparison) -> String {
    let (outcome, _, explanation) = headline(comparison);
    let (old, new) = (prose(&side(&comparison.old)), prose(&side(&comparison.new)));
    let mut out = format!("## {outcome}\n\n{}\n\nFrom {old} to {new}.\n\n", prose(&explanation));
    changes_as_markdown(&mut out, comparison.changes.as_deref().unwrap_or_default());
    defuse_log_commands(out)
}

pub(crate) fn changes_as_markdown(out: &mut String, changes: &[ChangeReport]) {
    for change in changes {
        let _ = writeln!(out, "- **{}:** {}", change.class.name(), prose(&change.message));
        for (name, value) in [("Before", &change.before), ("After", &change.after)] {
            if let Some(value) = value {
                let _ = writeln!(out, "  - {name}: {}", literal(value));
            }
        }
    }
}
