//! A strict JSON tree that keeps member order and can say where each value came from.

mod edit;
mod editor;
mod equality;
mod layout;
mod locate;
mod output;
mod parse;
mod place;
mod sorted;
mod tokens;
mod view;
mod write;

pub use edit::{Edit, Piece};
pub use editor::{Batch, Editor, with_member};
pub use locate::{Position, PositionFinder, Span, Spans, line_starts, positions, push_segment, spans};
pub(crate) use output::try_pretty;
pub use output::{line, pretty};
pub use parse::{ParseError, Problem, decode, parse};
pub use place::Place;
pub(crate) use sorted::Sorted;
pub(crate) use view::Revision;
pub use write::Notation;

use std::borrow::Cow;
use std::sync::Arc;

/// A value's rank in document order. Trees derived from a document keep its IDs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    const LAST: Self = Self(u32::MAX - 1);
}

#[derive(Clone, Debug)]
pub struct Json<'a> {
    pub id: NodeId,
    pub value: Value<'a>,
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// Written without a fraction or exponent. One SDK signs `1` and `1.0` differently.
    Integer(i64),
    /// The digits of an integer beyond 64 bits.
    LongInteger(&'a str),
    Float(f64),
    String(Cow<'a, str>),
    /// Shared, so that the many views of a card cost no more than what they change.
    Array(Arc<[Json<'a>]>),
    Object(Arc<[Member<'a>]>),
}

#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub name: Cow<'a, str>,
    pub value: Json<'a>,
}

impl<'a> Member<'a> {
    pub fn new(name: &'a str, value: Json<'a>) -> Self {
        Self { name: name.into(), value }
    }
}

/// `==` calls `memcmp`, which costs more than comparing a short name does.
#[inline]
pub(crate) fn is_same_name(one: &str, other: &str) -> bool {
    fn ends_match<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    let (one, other) = (one.as_bytes(), other.as_bytes());
    one.len() == other.len()
        && match one.len() {
            2..4 => ends_match::<2>(one, other),
            4..8 => ends_match::<4>(one, other),
            8..=16 => ends_match::<8>(one, other),
            _ => one == other,
        }
}

impl<'a> Json<'a> {
    /// Another value in this one's place.
    pub fn with<'b>(&self, value: Value<'b>) -> Json<'b> {
        Json { id: self.id, value }
    }

    /// An object with this value as its only member.
    pub fn wrapped_in(self, name: &'a str) -> Self {
        Json { id: self.id, value: Value::Object([Member::new(name, self)].into()) }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self.value {
            Value::Integer(number) => Some(number as f64),
            Value::LongInteger(digits) => digits.parse().ok(),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self.value, Value::Bool(true))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.value, Value::Array(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    /// Whether this is `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        }
    }

    /// The elements of an array; none for any other value.
    pub fn items(&self) -> &[Json<'a>] {
        match &self.value {
            Value::Array(items) => items,
            _ => &[],
        }
    }

    /// The members of an object; none for any other value.
    pub fn members(&self) -> &[Member<'a>] {
        match &self.value {
            Value::Object(members) => members,
            _ => &[],
        }
    }

    /// An element, or a member's value.
    pub fn child(&self, index: usize) -> Option<&Json<'a>> {
        self.items().get(index).or(self.members().get(index).map(|member| &member.value))
    }

    pub fn get(&self, name: &str) -> Option<&Json<'a>> {
        self.members().iter().find(|member| is_same_name(&member.name, name)).map(|member| &member.value)
    }

    /// The member, unless it is absent or `null`.
    pub fn get_set(&self, name: &str) -> Option<&Json<'a>> {
        self.get(name).filter(|value| !value.is_null())
    }

    pub fn get_str(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Integer(_) | Value::LongInteger(_) | Value::Float(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        }
    }

    /// Calls `visit` on this value and all below it, with the name that each stands under.
    pub fn each_value<'s>(&'s self, visit: &mut impl FnMut(Option<&'s str>, &'s Json<'a>)) {
        fn descend<'s, 'a>(node: &'s Json<'a>, visit: &mut impl FnMut(Option<&'s str>, &'s Json<'a>)) {
            let items = node.items().iter().map(|item| (None, item));
            for (name, child) in items.chain(node.members().iter().map(|member| (Some(&*member.name), &member.value))) {
                visit(name, child);
                if child.is_array() || child.is_object() {
                    descend(child, visit);
                }
            }
        }
        visit(None, self);
        descend(self, visit);
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_name;

    #[test]
    fn names_of_any_length_differ_by_any_one_byte() {
        for length in 0..40 {
            let name = "a".repeat(length);
            assert!(is_same_name(&name, &name.clone()));
            assert!(!is_same_name(&name, &format!("{name}a")));
            for odd in 0..length {
                let other = format!("{}b{}", &name[..odd], &name[odd + 1..]);
                assert!(!is_same_name(&name, &other), "{other}");
            }
        }
    }
}
