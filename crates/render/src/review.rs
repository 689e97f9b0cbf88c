//! What a run did, or would not do, to a lock file.

use crate::comparison::{changes_as_markdown, changes_as_text};
use crate::format::Presentation;
use crate::markdown::prose;
use crate::terminal::{BOLD, PLAIN, Page};
use crate::text::{label, tone_style};
use crate::view::{Tone, literal};
use a2a_evidence_core::advice::{Advice, Wording};
use a2a_evidence_core::lock::Review;
use a2a_evidence_core::text::{count, defuse_log_commands};
use std::fmt::Write;

/// Each target by name, with what became of it.
pub struct Reviews<'a> {
    pub targets: &'a [(String, Review)],
    /// Whether changes are approved by this run.
    pub approves: bool,
}

impl Reviews<'_> {
    /// The rank, for failures to come first, and the word for it.
    fn standing(&self, review: &Review) -> (u8, &'static str, Tone) {
        match review {
            Review::Fails(_) => (0, "Failed", Tone::Bad),
            Review::Changed(..) if !self.approves => (1, "Changed", Tone::Bad),
            Review::Incomplete(_) => (2, "Incomplete", Tone::Unsure),
            Review::Changed(..) => (3, "Updated", Tone::Unsure),
            Review::New(_) => (4, "Added", Tone::Good),
            Review::Same => (5, "Unchanged", Tone::Neutral),
        }
    }

    fn in_order(&self) -> Vec<&(String, Review)> {
        let mut targets: Vec<_> = self.targets.iter().collect();
        targets.sort_by_key(|(name, review)| (self.standing(review).0, name));
        targets
    }

    fn totals(&self) -> String {
        let words: Vec<&str> = self.in_order().iter().map(|(_, review)| self.standing(review).1).collect();
        let parts: Vec<String> =
            words.chunk_by(|a, b| a == b).map(|run| format!("{} {}", run.len(), run[0].to_lowercase())).collect();
        format!("{}: {}", count(words.len(), "agent"), parts.join(", "))
    }

    fn advice(&self, wording: Wording) -> Option<String> {
        let is_held_back =
            !self.approves && self.targets.iter().any(|(_, review)| matches!(review, Review::Changed(..)));
        is_held_back.then(|| {
            format!("A changed agent keeps its entry. If the change is right, {}.", wording.phrase(Advice::UpdateLock))
        })
    }

    pub fn text(&self, Presentation { terminal, wording }: Presentation) -> String {
        let mut page = Page::new(terminal);
        for (name, review) in self.in_order().into_iter().filter(|(_, review)| !matches!(review, Review::Same)) {
            let (_, word, tone) = self.standing(review);
            page.labelled(tone_style(tone), &label(&word.to_uppercase()), PLAIN, &format!("{name}{}", signing(review)));
            causes(review).iter().for_each(|cause| _ = page.paragraph(11, PLAIN, &wording.apply(cause)));
            if let Review::Changed(_, changes) = review {
                changes_as_text(&mut page, changes);
                page.end_line();
            }
        }
        page.paragraph(0, BOLD, &format!("{}.", self.totals()));
        if let Some(advice) = self.advice(wording) {
            page.paragraph(0, PLAIN, &advice);
        }
        page.finish()
    }

    pub fn markdown(&self, wording: Wording) -> String {
        let mut out = format!(
            "## {}\n{}",
            self.totals(),
            self.advice(wording).map(|advice| format!("\n{advice}\n")).unwrap_or_default()
        );
        let (same, notable): (Vec<_>, Vec<_>) =
            self.in_order().into_iter().partition(|(_, review)| matches!(review, Review::Same));
        for (name, review) in notable {
            let _ = writeln!(out, "\n### {}: {}{}\n", self.standing(review).1, literal(name), prose(&signing(review)));
            causes(review).iter().for_each(|cause| _ = writeln!(out, "- {}", prose(&wording.apply(cause))));
            if let Review::Changed(_, changes) = review {
                changes_as_markdown(&mut out, changes);
            }
        }
        if !same.is_empty() {
            let names: String = same.iter().map(|(name, _)| format!("- {}\n", literal(name))).collect();
            let _ = writeln!(out, "\n<details><summary>{} unchanged</summary>\n\n{names}\n</details>", same.len());
        }
        defuse_log_commands(out)
    }
}

fn signing(review: &Review) -> String {
    match review {
        Review::New(entry) | Review::Changed(entry, _) => format!(" ({})", entry.verdict().name()),
        _ => String::new(),
    }
}

fn causes(review: &Review) -> &[String] {
    match review {
        Review::Fails(causes) => causes,
        Review::Incomplete(failure) => std::slice::from_ref(&failure.message),
        _ => &[],
    }
}
