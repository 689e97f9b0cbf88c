//! Finds credentials whose value is known, where no pattern would: a server that echoes a token,
//! or a description that repeats a key.

use super::MASK;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use std::ops::Range;

/// Masking shorter values wherever they occur would blank out ordinary words.
const SHORTEST: usize = 6;
/// Only the start of a value is searched for. That bounds the cost, and finds a value that was cut short.
const SEARCHED_BYTES: usize = 20;

#[derive(Default)]
pub struct KnownSecrets<'a> {
    values: Vec<&'a str>,
    starts: Option<AhoCorasick>,
}

impl<'a> KnownSecrets<'a> {
    pub fn new(values: impl IntoIterator<Item = &'a str>) -> Self {
        let start = |value: &&'a str| &value[..value.ceil_char_boundary(SEARCHED_BYTES)];
        let mut values: Vec<&str> = values.into_iter().filter(|value| value.len() >= SHORTEST).collect();
        values.sort_unstable();
        values.dedup_by(|a, b| start(&*a) == start(&*b));
        let starts = (!values.is_empty()).then(|| {
            let mut builder = AhoCorasick::builder();
            builder
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .build(values.iter().map(start))
                .expect("the patterns are short")
        });
        Self { values, starts }
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_none()
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (mut ranges, mut done) = (Vec::new(), 0);
        while let Some(found) = self.starts.as_ref().and_then(|starts| starts.find(&text[done..])) {
            let start = done + found.start();
            let alike =
                text[start..].bytes().zip(self.values[found.pattern()].bytes()).take_while(|(a, b)| a == b).count();
            let end = text.ceil_char_boundary(start + alike);
            // Another value may share this one's start, so the rest of the word goes too.
            done = end
                + text[end..]
                    .bytes()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.+/=%".contains(byte))
                    .count();
            ranges.push(start..done);
        }
        ranges
    }

    pub fn mask(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for range in self.find(text) {
            masked.extend([&text[done..range.start], MASK]);
            done = range.end;
        }
        masked + &text[done..]
    }

    /// Masks the quotations in a message, and leaves its backticks where they are.
    pub fn mask_message(&self, message: String) -> String {
        if self.is_empty() {
            return message;
        }
        let runs = message.split('`').enumerate().map(|(index, run)| match run.strip_suffix('…') {
            _ if index % 2 == 0 => run.to_owned(),
            // The cut may have left too little of a value to be recognised.
            Some(cut) => {
                let masked = self.mask(cut);
                format!("{}…", &masked[..masked.floor_char_boundary(masked.len().saturating_sub(SEARCHED_BYTES))])
            }
            None => self.mask(run),
        });
        runs.collect::<Vec<_>>().join("`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_masked_whole_cut_short_or_sharing_a_start() {
        let known =
            KnownSecrets::new(["sk-project-0123456789-first", "sk-project-0123456789-other", "two words", "abc"]);
        assert_eq!(known.mask("abc sk-project-0123456789-other, two words!"), "abc ***, ***!");
        assert_eq!(
            known.mask_message("The `words that lead up to it: sk-project-012…` is bad".into()),
            "The `words that lead up t…` is bad"
        );
    }

    #[test]
    fn a_value_cannot_take_a_backtick_with_it() {
        assert_eq!(
            KnownSecrets::new(["`abcdef12"]).mask_message("`abcdef12 @all` is odd".into()),
            "`abcdef12 @all` is odd"
        );
    }
}
