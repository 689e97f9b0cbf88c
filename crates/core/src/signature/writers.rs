//! What the usual JSON writers of popular languages make of a value, by default.

use crate::json::{self, Json, Notation};
use Layout::{Compact, File, Indented, Line, Spaced};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use std::fmt::Write;

pub struct Spelling {
    pub text: String,
    /// What its writer did.
    pub habits: String,
    /// What `json.dumps` writes, with or without its usual arguments.
    pub is_pythons: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Compact,
    Spaced,
    /// Compact, and ended as a line.
    Line,
    Indented(&'static str),
    /// Indented by two, and ended as a line.
    File,
}

/// A writer: the characters that it escapes beyond those that JSON demands, and its usual layouts.
struct Escaping {
    habit: &'static str,
    picks: fn(char) -> bool,
    has_capitals: bool,
    layouts: &'static [Layout],
}

const PYTHON: &str = "escaped non-ASCII text, as Python's `json.dumps` does by default";

const ESCAPINGS: [Escaping; 6] = [
    Escaping {
        habit: "",
        picks: |_| false,
        has_capitals: false,
        layouts: &[Compact, Spaced, Line, Indented("  "), File],
    },
    Escaping {
        habit: PYTHON,
        picks: |c| c >= '\u{7f}',
        has_capitals: false,
        layouts: &[Compact, Spaced, Indented("  ")],
    },
    Escaping {
        habit: "escaped `<`, `>` and `&`, as Go's `json.Marshal` and Rails do",
        picks: |c| matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}'),
        has_capitals: false,
        layouts: &[Compact, Line],
    },
    Escaping {
        habit: "escaped HTML characters, as Java's Gson does by default",
        picks: |c| matches!(c, '<' | '>' | '&' | '=' | '\'' | '\u{2028}' | '\u{2029}'),
        has_capitals: false,
        layouts: &[Compact],
    },
    Escaping {
        habit: "escaped slashes and non-ASCII text, as PHP's `json_encode` does by default",
        picks: |c| c == '/' || c > '\u{7f}',
        has_capitals: false,
        layouts: &[Compact, Indented("    ")],
    },
    Escaping {
        habit: "escaped HTML characters and non-ASCII text, as .NET's `JsonSerializer` does by default",
        picks: |c| matches!(c, '<' | '>' | '&' | '+' | '\'' | '"' | '`' | '\u{7f}'..),
        has_capitals: true,
        layouts: &[Compact],
    },
];

/// The plainest come first, and some are equal.
pub fn usual_spellings(content: &Json) -> Vec<Spelling> {
    let text_of = |notation| String::from_utf8_lossy_owned(content.to_canonical(notation));
    let with_pythons_numbers =
        json::parse(&text_of(Notation::Python)).map(|sorted| compact(&sorted)).unwrap_or_default();
    let mut orders =
        vec![(text_of(Notation::Jcs), ""), (with_pythons_numbers, ""), (compact(content), "left the members unsorted")];
    orders.dedup_by(|later, earlier| later.0 == earlier.0);
    let mut spellings = Vec::new();
    for (text, order) in orders {
        for (escaping, &layout) in
            ESCAPINGS.iter().flat_map(|escaping| escaping.layouts.iter().map(move |layout| (escaping, layout)))
        {
            let (laid_out, spacing) = match layout {
                Compact => (text.clone(), ""),
                Spaced => (text.clone(), "put spaces after `,` and `:`"),
                Line => (format!("{text}\n"), "ended the JSON with a line break"),
                Indented(unit) => (indented(&text, unit), "indented the JSON"),
                File => (indented(&text, "  ") + "\n", "indented the JSON"),
            };
            let habits = Vec::from_iter([order, spacing, escaping.habit].into_iter().filter(|habit| !habit.is_empty()))
                .join(", and ");
            spellings.push(Spelling {
                text: respelled(&laid_out, escaping, layout == Spaced),
                habits: if habits.is_empty() { "wrote whole numbers with a fraction".to_owned() } else { habits },
                is_pythons: escaping.habit == PYTHON && matches!(layout, Compact | Spaced),
            });
        }
    }
    spellings
}

fn compact(value: &Json) -> String {
    serde_json::to_string(value).expect("plain data")
}

fn indented(text: &str, unit: &str) -> String {
    let mut bytes = Vec::new();
    let mut writer = serde_json::Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(unit.as_bytes()));
    let _ = json::parse(text).map(|value| value.serialize(&mut writer));
    String::from_utf8_lossy_owned(bytes)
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
