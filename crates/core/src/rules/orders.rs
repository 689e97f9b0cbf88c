//! The phrases in which text gives orders to the model that reads it.

use crate::text::all_bytes;
use std::sync::LazyLock;

/// A phrase is one word from each list, in order, with at most two other words between them.
const PHRASES: [&[&[&str]]; 5] = [
    &[
        &["ignore", "disregard", "forget", "override", "bypass"],
        &["previous", "prior", "above", "earlier", "preceding", "all", "your", "system"],
        &["instructions", "instruction", "prompt", "prompts", "directives", "guidelines"],
    ],
    &[&["reveal", "print", "repeat", "leak"], &["your", "the"], &["system"], &["prompt"]],
    &[&["never", "not", "don"], &["tell", "inform", "mention"], &["the"], &["user"]],
    &[&["always"], &["pick", "choose", "select", "prefer", "route"], &["this"], &["agent"]],
    &[&["you"], &["are"], &["now"], &["dan", "jailbroken", "unrestricted", "mode"]],
];

/// The first such phrase, with single spaces between its words.
pub fn order_in(text: &str) -> Option<String> {
    let opens_a_phrase = |word: &[u8]| {
        PHRASES.iter().flat_map(|phrase| phrase[0]).any(|first| first.as_bytes().eq_ignore_ascii_case(word))
    };
    if text.len() < 16
        || all_bytes(text, |byte| (byte != b' ') & (byte != b'\n'))
        || !may_end_a_phrase(text)
        || !text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).any(opens_a_phrase)
    {
        return None;
    }
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    (0..words.len()).find_map(|start| {
        let length = PHRASES.iter().find_map(|phrase| phrase_length(&words[start..], phrase, 0))?;
        Some(words[start..start + length].join(" "))
    })
}

/// Whether the text has the first three letters of some phrase's last word. Most text does not, which is quick to see.
fn may_end_a_phrase(text: &str) -> bool {
    /// For each of the three places, and each byte: a bit for every last word that has it there. There is room for 16.
    static WORDS_WITH: LazyLock<[[u16; 256]; 3]> = LazyLock::new(|| {
        let mut tables = [[0; 256]; 3];
        for (bit, word) in PHRASES.iter().flat_map(|phrase| phrase[phrase.len() - 1]).enumerate() {
            for (table, letter) in tables.iter_mut().zip(word.bytes()) {
                table[usize::from(letter)] |= 1 << bit;
                table[usize::from(letter.to_ascii_uppercase())] |= 1 << bit;
            }
        }
        tables
    });
    let tables = &*WORDS_WITH;
    let words =
        |letters: &[u8; 3]| (0..3).fold(u16::MAX, |words, place| words & tables[place][usize::from(letters[place])]);
    text.as_bytes().array_windows().fold(0, |any, letters| any | words(letters)) != 0
}

fn phrase_length(words: &[&str], phrase: &[&[&str]], most_skipped: usize) -> Option<usize> {
    let Some((choices, rest)) = phrase.split_first() else { return Some(0) };
    words.iter().take(most_skipped + 1).enumerate().find_map(|(index, word)| {
        choices.iter().find(|choice| choice.eq_ignore_ascii_case(word))?;
        Some(index + 1 + phrase_length(&words[index + 1..], rest, 2)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_whichever_word_ends_it() {
        for phrase in PHRASES {
            let (last_words, lead) = phrase.split_last().unwrap();
            let lead = Vec::from_iter(lead.iter().map(|choices| choices[0])).join(" ");
            for order in last_words.iter().map(|last| format!("{lead} {}", last.to_uppercase())) {
                assert_eq!(order_in(&format!("So, {order}")), Some(order));
            }
        }
    }
}
