//! Makes untrusted text fit to show: no secrets, no hidden or controlling characters.

use crate::secrets;
use std::borrow::Cow;
use std::fmt::Write;

/// Characters that change the direction of the text around them.
pub fn is_direction_control(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Characters that a reader does not see, or that a terminal or XML parser acts on.
pub fn is_unseen(c: char) -> bool {
    c.is_control()
        || is_direction_control(c)
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200d}'
            | '\u{2028}' | '\u{2029}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}'
            | '\u{e0000}'..='\u{e01ef}')
}

/// Replaces each character that `needs_escape` picks with its JSON escape.
pub fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if needs_escape(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// The text on one line, with every unseen character spelled out.
pub fn visible(text: &str) -> Cow<'_, str> {
    escape(text, is_unseen)
}

/// The first `count` characters.
pub fn head(text: &str, count: usize) -> &str {
    match text.get(..count.min(text.len())) {
        Some(start) if start.is_ascii() => start,
        _ => text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end]),
    }
}

/// The text's ASCII words joined by hyphens, cut to `count` characters: fit for a file's name.
pub fn slug(text: &str, count: usize) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    head(&words.join("-"), count).to_owned()
}

/// Untrusted text with secrets masked, cut to `count` characters.
pub fn abridge(text: &str, count: usize) -> String {
    // Mask before cutting, or the start of a secret would survive.
    let masked = secrets::mask(&text[..text.floor_char_boundary(4096)]);
    let shown = head(&masked, count);
    if shown.len() < masked.len() { format!("{shown}…") } else { shown.to_owned() }
}

/// Untrusted text for use in a message.
///
/// Messages hold such text only between backticks, and it contains none. Renderers rely on
/// that to keep it literal.
pub fn quote(text: &str) -> String {
    quote_up_to(text, 100)
}

pub fn quote_up_to(text: &str, count: usize) -> String {
    match text {
        "" => "`\"\"`".to_owned(),
        _ => format!("`{}`", escape(&abridge(text, count), |c| c == '`' || is_unseen(c))),
    }
}

/// The first few items, quoted and joined, and how many remain.
pub fn quote_list(items: &[impl AsRef<str>]) -> String {
    quote_first(items.iter())
}

/// The same, without making the items that are only counted.
pub fn quote_first(items: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 4;
    let count = items.len();
    let quoted: Vec<String> = items.take(SHOWN).map(|item| quote(item.as_ref())).collect();
    match count.saturating_sub(SHOWN) {
        0 => quoted.join(", "),
        rest => format!("{} and {rest} more", quoted.join(", ")),
    }
}

/// CI runners obey `##[command]` and `##vso[command]` anywhere in a line of output.
pub fn defuse_log_commands(text: String) -> String {
    if text.contains("##") { text.replace("##[", r"##\u005b").replace("##vso[", r"##vso\u005b") } else { text }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length of time, in its largest whole unit.
pub fn span(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    count((seconds / length) as usize, unit)
}

/// Whether `test`, which must not branch, holds for every byte. Several are tested at once, even in a short word.
#[inline]
pub(crate) fn all_bytes(text: &str, test: impl Fn(u8) -> bool + Copy) -> bool {
    fn in_chunks<const N: usize>(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
        let all = |chunk: &[u8; N]| chunk.iter().fold(true, |all, byte| all & test(*byte));
        bytes.last_chunk().is_some_and(all) && bytes.as_chunks().0.iter().all(all)
    }
    match text.len() {
        16.. => in_chunks::<16>(text.as_bytes(), test),
        8.. => in_chunks::<8>(text.as_bytes(), test),
        4.. => in_chunks::<4>(text.as_bytes(), test),
        _ => text.bytes().all(test),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_tested_in_a_text_of_any_length() {
        for length in 0..50 {
            assert!(all_bytes(&"a".repeat(length), |byte| byte == b'a'));
            for odd in 0..length {
                let text = format!("{}b{}", "a".repeat(odd), "a".repeat(length - odd - 1));
                assert!(!all_bytes(&text, |byte| byte == b'a'), "{text}");
            }
        }
    }

    #[test]
    fn a_quote_is_one_literal_span() {
        assert_eq!(quote("a`b\n\u{1b}[2J\u{9b}\u{202e}"), r"`a\u0060b\u000a\u001b[2J\u009b\u202e`");
        assert_eq!(quote_up_to("ééééé", 3), "`ééé…`");
    }
}
