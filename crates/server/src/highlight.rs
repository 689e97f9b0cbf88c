//! The words that differ between two values.

use a2a_evidence_core::report::ChangeReport;
use a2a_evidence_core::text::visible;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use std::time::{Duration, Instant};

/// For one page. Past it, all from a value's first difference to its last is marked.
const TIME: Duration = Duration::from_millis(200);

pub struct Highlighter {
    deadline: Instant,
}

/// Each run of a value's text, and whether it differs.
pub type Runs = Vec<(String, bool)>;

impl Default for Highlighter {
    fn default() -> Self {
        Self { deadline: Instant::now() + TIME }
    }
}

impl Highlighter {
    /// The sides that the change has, each with its label.
    pub fn sides(&self, change: &ChangeReport) -> Vec<(&'static str, Runs)> {
        let [before, after] = [&change.before, &change.after].map(|value| value.as_deref().map(visible));
        let runs = match (&before, &after) {
            (Some(before), Some(after)) => self.compare(before, after).map(Some),
            _ => [before, after].map(|value| Some(vec![(value?.into_owned(), false)])),
        };
        ["before", "after"].into_iter().zip(runs).filter_map(|(label, runs)| Some((label, runs?))).collect()
    }

    fn compare(&self, before: &str, after: &str) -> [Runs; 2] {
        let (old, new, mut sides) = (words(before), words(after), [Runs::new(), Runs::new()]);
        for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(self.deadline)) {
            for (runs, words) in sides.iter_mut().zip([&old[step.old_range()], &new[step.new_range()]]) {
                if !words.is_empty() {
                    runs.push((words.concat(), step.tag() != DiffTag::Equal));
                }
            }
        }
        sides
    }
}

/// Words, and each mark between them.
fn words(text: &str) -> Vec<&str> {
    let is_a_mark = |character: char| !character.is_alphanumeric();
    let parts = text.split_inclusive(is_a_mark).flat_map(|part| {
        let (word, mark) = part.split_at(part.trim_end_matches(is_a_mark).len());
        [word, mark]
    });
    parts.filter(|part| !part.is_empty()).collect()
}
