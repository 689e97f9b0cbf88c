//! What the usual JSON writers of popular languages make of a value, by default.

use crate::json::{self, Json, Notation};
use std::fmt::Write;

/// The characters that one writer escapes, beyond those that JSON demands.
struct Escaping {
    habit: &'static str,
    picks: fn(char) -> bool,
    has_capitals: bool,
}

const ESCAPINGS: [Escaping; 6] = [
    Escaping { habit: "", picks: |_| false, has_capitals: false },
    Escaping {
        habit: "escaped non-ASCII text, as Python's `json.dumps` does by default",
        picks: |c| c >= '\u{7f}',
        has_capitals: false,
    },
    Escaping {
        habit: "escaped `<`, `>` and `&`, as Go's `json.Marshal` and Rails do",
        picks: |c| matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}'),
        has_capitals: false,
    },
    Escaping {
        habit: "escaped HTML characters, as Java's Gson does by default",
        picks: |c| matches!(c, '<' | '>' | '&' | '=' | '\'' | '\u{2028}' | '\u{2029}'),
        has_capitals: false,
    },
    Escaping {
        habit: "escaped slashes and non-ASCII text, as PHP's `json_encode` does by default",
        picks: |c| c == '/' || c > '\u{7f}',
        has_capitals: false,
    },
    Escaping {
        habit: "escaped HTML characters and non-ASCII text, as .NET's `JsonSerializer` does by default",
        picks: |c| matches!(c, '<' | '>' | '&' | '+' | '\'' | '"' | '`' | '\u{7f}'..),
        has_capitals: true,
    },
];

/// Each text, with what its writer did. The plainest come first, and some are equal.
pub fn usual_spellings(content: &Json) -> Vec<(String, String)> {
    let text_of = |notation| String::from_utf8_lossy(&content.to_canonical(notation)).into_owned();
    let with_pythons_numbers =
        json::parse(&text_of(Notation::Python)).map(|sorted| compact(&sorted)).unwrap_or_default();
    let orders =
        [(text_of(Notation::Jcs), ""), (with_pythons_numbers, ""), (compact(content), "left the members unsorted")];
    let mut spellings = Vec::new();
    for (text, order) in orders {
        for (index, escaping) in ESCAPINGS.iter().enumerate() {
            let mut spell = |text: &str, spacing: &str| {
                let habits: Vec<&str> =
                    [order, spacing, escaping.habit].into_iter().filter(|habit| !habit.is_empty()).collect();
                let habits = if habits.is_empty() {
                    "wrote whole numbers with a fraction".to_owned()
                } else {
                    habits.join(", and ")
                };
                spellings.push((respelled(text, escaping, spacing.contains("spaces")), habits));
            };
            spell(&text, "");
            // Only Python spaces by default, and few others are asked to indent.
            if index <= 1 {
                spell(&text, "put spaces after `,` and `:`");
                spell(&json::parse(&text).map(|value| indented(&value)).unwrap_or_default(), "indented the JSON");
            }
        }
    }
    spellings
}

fn compact(value: &Json) -> String {
    serde_json::to_string(value).expect("plain data")
}

fn indented(value: &Json) -> String {
    serde_json::to_string_pretty(value).expect("plain data")
}

fn respelled(text: &str, escaping: &Escaping, is_spaced: bool) -> String {
    let (mut result, mut is_in_string, mut chars) = (String::with_capacity(text.len() + 64), false, text.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('"') if (escaping.picks)('"') => escape('"', escaping, &mut result),
                next => result.extend([c].into_iter().chain(next)),
            },
            '"' => {
                is_in_string = !is_in_string;
                result.push(c);
            }
            ',' | ':' if is_spaced && !is_in_string => result.extend([c, ' ']),
            _ if is_in_string && (escaping.picks)(c) => escape(c, escaping, &mut result),
            _ => result.push(c),
        }
    }
    result
}

fn escape(c: char, escaping: &Escaping, result: &mut String) {
    if c == '/' {
        return result.push_str(r"\/");
    }
    for unit in c.encode_utf16(&mut [0; 2]) {
        let _ = if escaping.has_capitals { write!(result, "\\u{unit:04X}") } else { write!(result, "\\u{unit:04x}") };
    }
}
