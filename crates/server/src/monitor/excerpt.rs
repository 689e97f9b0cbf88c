//! As much of a comparison as an event keeps. Its bundles give the rest.

use a2a_evidence_core::report::ChangeReport;
use a2a_evidence_core::text::head;

const CHANGES: usize = 50;
const BYTES: usize = 32 * 1024;
const VALUE_CHARS: usize = 1500;

/// What a cut value keeps from before the first difference.
const LEAD_BYTES: usize = 200;

pub fn of_changes(changes: Vec<ChangeReport>) -> Vec<ChangeReport> {
    let mut bytes = 0;
    let has_room = |change: &ChangeReport| {
        let earlier = bytes;
        bytes += [&change.message, &change.pointer]
            .into_iter()
            .chain(&change.before)
            .chain(&change.after)
            .map(String::len)
            .sum::<usize>();
        earlier < BYTES
    };
    changes.into_iter().take(CHANGES).map(cut).take_while(has_room).collect()
}

/// Cut around their first difference, so that the two sides never look the same.
fn cut(mut change: ChangeReport) -> ChangeReport {
    let [before, after] = [&change.before, &change.after].map(|value| value.as_deref().unwrap_or_default());
    if before.len().max(after.len()) <= VALUE_CHARS {
        return change;
    }
    let shared = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    let start = before.floor_char_boundary(shared.saturating_sub(LEAD_BYTES));
    for value in change.before.iter_mut().chain(&mut change.after) {
        let kept = head(&value[start..], VALUE_CHARS);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        *value = format!("{}{kept}{}", mark(start > 0), mark(start + kept.len() < value.len()));
    }
    change
}
