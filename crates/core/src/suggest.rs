//! Guesses at what a misspelled name meant.

use crate::text::head;

/// The candidate that `word` most likely misspells.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
    let word = fold(head(word, 64));
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 6)
        .map(|candidate| (strsim::osa_distance(&word, &fold(candidate)), candidate))
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 4).min(2))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_not_guessed_from_other_short_names() {
        assert_eq!(closest("descripton", ["name", "description"]), Some("description"));
        assert_eq!(closest("URL", ["url"]), Some("url"));
        assert_eq!(closest("uri", ["url"]), None);
    }
}
