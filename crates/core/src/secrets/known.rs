//! Finds credentials whose value is known, where no pattern would: a server that echoes a token,
//! or a description that repeats a key.

use super::patterns::MASK;
use super::unescaped::Unescaped;
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use std::ops::Range;

/// Masking shorter values wherever they occur would blank out ordinary words.
const SHORTEST: usize = 6;
/// Only the start of a value is searched for. That bounds the cost, and finds a value that was cut short.
const SEARCHED_BYTES: usize = 20;

/// Where a quotation was cut, this much of a value's start is already hidden.
const SHORTEST_START: usize = 4;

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

    /// The places of the values, as they are or escaped. In order, and apart from each other.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_exactly(text.as_bytes());
        for layer in Unescaped::layers(text) {
            found.extend(self.find_exactly(&layer.bytes).into_iter().map(|range| layer.original(range)));
        }
        found.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for range in found {
            let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        merged
    }

    fn find_exactly(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (mut ranges, mut done) = (Vec::new(), 0);
        while let Some(found) = self.starts.as_ref().and_then(|starts| starts.find(&text[done..])) {
            let start = done + found.start();
            let end = start
                + text[start..].iter().zip(self.values[found.pattern()].as_bytes()).take_while(|(a, b)| a == b).count();
            // Another value may share this one's start, so the rest of the word goes too.
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.+/=%".contains(byte);
            done = end + text[end..].iter().take_while(is_in_word).count();
            ranges.push(start..done);
        }
        ranges
    }

    /// Where the text breaks off within a value, too early for it to be recognised.
    fn cut_value(&self, text: &str) -> Option<usize> {
        let starts_a_value = |tail: &[u8]| {
            let next = self.values.partition_point(|value| value.as_bytes() < tail);
            self.values.get(next).is_some_and(|value| value.as_bytes().starts_with(tail))
        };
        let find = |bytes: &[u8]| {
            let mut starts =
                bytes.len().saturating_sub(SEARCHED_BYTES + 3)..(bytes.len() + 1).saturating_sub(SHORTEST_START);
            starts.find(|start| starts_a_value(&bytes[*start..]))
        };
        // The cut may have gone through an escape.
        let last_escape = text.rfind(['%', '\\', '&']).filter(|at| text.len() - at <= 6);
        let in_layers = |text| {
            Unescaped::layers(text).filter_map(|layer| find(&layer.bytes).map(|at| layer.original(at..at).start))
        };
        let endings = [Some(text), last_escape.map(|at| text[..at].trim_end_matches('\\'))].into_iter().flatten();
        endings.flat_map(|text| find(text.as_bytes()).into_iter().chain(in_layers(text))).min()
    }

    /// Masks a text that may have been cut short, as an ellipsis at its end shows.
    pub fn mask_abridged(&self, text: &str) -> String {
        let Some(cut) = text.strip_suffix('…') else { return self.mask(text) };
        let masked = self.mask(cut);
        let end = self.cut_value(&masked).map_or(masked.len(), |start| masked.floor_char_boundary(start));
        format!("{}…", &masked[..end])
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
        let runs = message
            .split('`')
            .enumerate()
            .map(|(index, run)| if index % 2 == 0 { run.to_owned() } else { self.mask_abridged(run) });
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
            "The `words that lead up to it: …` is bad"
        );
        assert_eq!(known.mask_message("`an innocent quotation…`".into()), "`an innocent quotation…`");
    }

    #[test]
    fn values_are_masked_under_any_escaping() {
        let known = KnownSecrets::new(["pa/ss+\"wörd\"&=12"]);
        for echo in [
            "pa%2Fss%2B%22w%C3%B6rd%22%26%3D12",
            "pa/ss%2b%22w%c3%b6rd%22&=12",
            r#"pa\/ss+\"w\u00f6rd\"\u0026=12"#,
            r#"pa\\/ss+\\\"w\\u00F6rd\\\"&=12"#,
            "pa%252Fss%252B%2522w%25C3%25B6rd%2522%2526%253D12",
            "pa&#x2F;ss+&quot;w&#246;rd&quot;&amp;=12",
        ] {
            assert_eq!(known.mask(&format!("é {echo} é")), "é *** é", "{echo}");
        }
        assert_eq!(known.mask_abridged("see pa%2Fss%2B%2…"), "see …");
    }

    #[test]
    fn a_value_cannot_take_a_backtick_with_it() {
        assert_eq!(
            KnownSecrets::new(["`abcdef12"]).mask_message("`abcdef12 @all` is odd".into()),
            "`abcdef12 @all` is odd"
        );
    }
}
