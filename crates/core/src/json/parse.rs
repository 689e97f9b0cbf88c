//! Strict parsing.
//!
//! `serde_json::Value` keeps the last of two equal names and gives some names a private
//! meaning. Either would let a card say one thing and verify as another.

use super::{Json, Member, NodeId, Position, PositionFinder, Spans, Value, is_same_name, spans};
use crate::advice::Advice;
use crate::text::quote;
use crate::{encoding, limits};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Syntax(String),
    #[error("the member name {} is repeated", quote(.0))]
    Duplicate(String),
    #[error("it nests deeper than {} levels", limits::JSON_DEPTH)]
    TooDeep,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem} at line {}, column {}", position.line, position.column)]
pub struct ParseError {
    pub problem: Problem,
    pub offset: usize,
    pub position: Position,
}

impl ParseError {
    fn new(problem: Problem, text: &str, offset: usize) -> Self {
        let offset = text.floor_char_boundary(offset);
        Self { problem, offset, position: PositionFinder::new(text).advance_to(offset) }
    }
}

pub fn parse(text: &str) -> Result<Json<'_>, ParseError> {
    let mut builder = Builder::default();
    let mut reader = serde_json::Deserializer::from_str(text);
    let read = (&mut builder).deserialize(&mut reader).and_then(|()| reader.end());
    let mut result = read.map(|()| builder.values.pop().expect("the root is left"));
    if let (Ok(root), true) = (&mut result, builder.has_huge_number) {
        restore_long_integers(root, text, &spans(text, NodeId(builder.values_seen)));
    }
    result.map_err(|error| {
        let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        match builder.problem {
            Some(problem @ Problem::Duplicate(_)) => ParseError::new(problem, text, start_of_name(text, offset)),
            Some(problem) => ParseError::new(problem, text, offset),
            None => ParseError::new(Problem::Syntax(describe(&error, text, offset)), text, offset),
        }
    })
}

/// serde_json rounds an integer beyond 64 bits, but one SDK signs its digits.
fn restore_long_integers<'a>(node: &mut Json<'a>, text: &'a str, spans: &Spans) {
    match &mut node.value {
        Value::Float(number) if is_huge(*number) => {
            let written = &text[spans.of(node.id).value];
            if !written.contains(['.', 'e', 'E']) && written.parse() == Ok(*number) {
                node.value = Value::LongInteger(written);
            }
        }
        Value::Array(items) => {
            Arc::make_mut(items).iter_mut().for_each(|item| restore_long_integers(item, text, spans))
        }
        Value::Object(members) => {
            Arc::make_mut(members).iter_mut().for_each(|member| restore_long_integers(&mut member.value, text, spans));
        }
        _ => {}
    }
}

fn is_huge(number: f64) -> bool {
    number.abs() >= i64::MAX as f64
}

/// The text of a JSON document.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    encoding::decode(bytes).ok_or_else(|| {
        let problem = Problem::Syntax("a byte is not UTF-8; save the file as UTF-8".to_owned());
        let lossy = encoding::decode_lossy(bytes);
        ParseError::new(problem, &lossy, lossy.find('\u{fffd}').unwrap_or(0))
    })
}

/// The parser stops after a repeated name; this finds the name's opening quote.
fn start_of_name(text: &str, stop: usize) -> usize {
    let before = &text[..text.ceil_char_boundary(stop + 1)];
    let mut quotes = before.rmatch_indices('"').map(|(at, _)| at).skip(1);
    quotes.find(|at| !before[..*at].ends_with('\\')).unwrap_or(stop)
}

fn describe(error: &serde_json::Error, text: &str, offset: usize) -> String {
    let rest = &text[text.floor_char_boundary(offset)..];
    let cause = if text.trim().is_empty() {
        "the document is empty"
    } else if error.is_eof() {
        "the document ends too early"
    } else if text.trim_start().starts_with("http") {
        return format!("it starts with a URL; {}", Advice::ListOfTargets);
    } else if text.trim_start().starts_with('<') {
        "it is a web page or other markup, where a card's JSON should be"
    } else if rest.starts_with("```") {
        "remove the Markdown fence around the JSON"
    } else if rest.starts_with("//") || rest.starts_with("/*") {
        "JSON has no comments"
    } else if rest.starts_with(['\'', '“', '”']) {
        "JSON strings need straight double quotes"
    } else if rest.starts_with('\0') || text.as_bytes().get(1) == Some(&0) {
        "it holds a NUL character, as UTF-16 without a byte-order mark does"
    } else {
        let message = error.to_string();
        return message.split(" at line ").next().unwrap_or_default().to_owned();
    };
    cause.to_owned()
}

#[derive(Default)]
struct Builder<'a> {
    /// The children of every open array and object. Each value goes straight here, since returning it is slow.
    values: Vec<Json<'a>>,
    /// The member names of every open object.
    names: Vec<Cow<'a, str>>,
    values_seen: u32,
    depth: usize,
    has_huge_number: bool,
    problem: Option<Problem>,
}

impl<'a> Builder<'a> {
    fn next_id(&mut self) -> NodeId {
        self.values_seen += 1;
        NodeId(self.values_seen - 1)
    }

    fn leaf<E>(&mut self, value: Value<'a>) -> Result<(), E> {
        let id = self.next_id();
        self.values.push(Json { id, value });
        Ok(())
    }

    fn refuse<E: de::Error>(&mut self, problem: Problem) -> E {
        E::custom(self.problem.insert(problem))
    }

    fn open<E: de::Error>(&mut self) -> Result<NodeId, E> {
        self.depth += 1;
        if self.depth > limits::JSON_DEPTH { Err(self.refuse(Problem::TooDeep)) } else { Ok(self.next_id()) }
    }

    fn close(&mut self, id: NodeId, value: Value<'a>) {
        self.depth -= 1;
        self.values.push(Json { id, value });
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'de> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for &mut Builder<'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.leaf(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.leaf(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.leaf(Value::Integer(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        match i64::try_from(number) {
            Ok(number) => self.visit_i64(number),
            Err(_) => self.visit_f64(number as f64),
        }
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.has_huge_number |= is_huge(number);
        self.leaf(Value::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        self.leaf(Value::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.leaf(Value::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let (id, first) = (self.open()?, self.values.len());
        while source.next_element_seed(&mut *self)?.is_some() {}
        let items = self.values.drain(first..).collect();
        self.close(id, Value::Array(items));
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        /// Up to here, comparing names is cheaper than hashing them.
        const FEW: usize = 24;
        let (id, first, first_name) = (self.open()?, self.values.len(), self.names.len());
        let mut later_names = HashSet::new();
        while let Some(Name(name)) = source.next_key()? {
            let earlier = &self.names[first_name..];
            if earlier.iter().take(FEW).any(|other| is_same_name(other, &name))
                || (earlier.len() >= FEW && !later_names.insert(name.clone()))
            {
                return Err(self.refuse(Problem::Duplicate(name.into_owned())));
            }
            self.names.push(name);
            source.next_value_seed(&mut *self)?;
        }
        let pairs = self.names.drain(first_name..).zip(self.values.drain(first..));
        let members = pairs.map(|(name, value)| Member { name, value }).collect();
        self.close(id, Value::Object(members));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_name_is_found_however_it_is_spelled() {
        let error = parse("{\"é\": 1,\n \"a\": 2, \"\\u0061\" : 3}").unwrap_err();
        assert_eq!(error.problem, Problem::Duplicate("a".into()));
        assert_eq!((error.position.line, error.position.column), (2, 10));
    }

    #[test]
    fn a_repeated_name_is_found_in_a_large_object() {
        let members: String = (0..100).map(|n| format!("\"m{n}\":0,")).collect();
        for repeated in ["m0", "m23", "m24", "m99"] {
            let error = parse(&format!("{{{members}\"{repeated}\":1}}")).unwrap_err();
            assert_eq!(error.problem, Problem::Duplicate(repeated.into()));
        }
    }

    #[test]
    fn depth_stops_just_past_the_limit() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(parse(&nested(64)).is_ok());
        assert_eq!(parse(&nested(65)).unwrap_err().problem, Problem::TooDeep);
    }

    #[test]
    fn serde_json_private_names_stay_ordinary_members() {
        for name in ["$serde_json::private::RawValue", "$serde_json::private::Number"] {
            let text = format!(r#"{{"{name}":"1"}}"#);
            assert_eq!(parse(&text).unwrap().to_jcs(), text.as_bytes());
        }
    }

    #[test]
    fn columns_count_characters() {
        let error = parse("{\"ééé\": tru}").unwrap_err();
        assert_eq!((error.position.line, error.position.column), (1, 12));
    }
}
