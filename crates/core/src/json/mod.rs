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
mod write;

pub use edit::{Edit, Piece};
pub use editor::{Batch, Editor, with_member};
pub use locate::{Position, PositionFinder, Span, Spans, line_starts, positions, push_segment, spans, spans_of};
pub(crate) use output::try_pretty;
pub use output::{line, pretty};
pub use parse::{ParseError, Problem, decode, parse};
pub use place::Place;
pub(crate) use sorted::Sorted;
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

/// Most views change little, so nothing is allocated before the first difference.
fn unless_the_same<T: Clone>(
    old: &[T],
    mut new: impl Iterator<Item = T>,
    is_same: impl Fn(&T, &T) -> bool,
) -> Option<Arc<[T]>> {
    let mut same = 0;
    let first_change = new.find(|one| old.get(same).filter(|old| is_same(one, old)).inspect(|_| same += 1).is_none());
    if first_change.is_none() && same == old.len() {
        return None;
    }
    let mut all = Vec::with_capacity(old.len());
    all.extend(old[..same].iter().cloned().chain(first_change));
    all.extend(new);
    Some(all.into())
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

    /// This object, with only the members that `keep` gives.
    pub fn keep_members<'s>(&'s self, keep: impl FnMut(&'s Member<'a>) -> Option<Member<'s>>) -> Json<'s> {
        self.with_members(self.members().iter().filter_map(keep))
    }

    /// An object with these members. It shares this one's, if they are the same.
    pub fn with_members<'s>(&'s self, members: impl Iterator<Item = Member<'s>>) -> Json<'s> {
        let is_same = |new: &Member, old: &Member| new.value.shares_all_with(&old.value) && new.name == old.name;
        match unless_the_same(self.members(), members, is_same) {
            None if self.is_object() => self.clone(),
            changed => self.with(Value::Object(changed.unwrap_or_default())),
        }
    }

    /// This array, with only the elements that `keep` gives.
    pub fn keep_items<'s>(&'s self, keep: impl FnMut(&'s Json<'a>) -> Option<Json<'s>>) -> Json<'s> {
        match unless_the_same(self.items(), self.items().iter().filter_map(keep), Json::shares_all_with) {
            None if self.is_array() => self.clone(),
            changed => self.with(Value::Array(changed.unwrap_or_default())),
        }
    }

    /// Whether this is a copy of `other`, told without descending. Views keep what they leave unchanged.
    pub(crate) fn shares_all_with(&self, other: &Json) -> bool {
        self.id == other.id
            && match (&self.value, &other.value) {
                (Value::Array(own), Value::Array(theirs)) => std::ptr::addr_eq(Arc::as_ptr(own), Arc::as_ptr(theirs)),
                (Value::Object(own), Value::Object(theirs)) => std::ptr::addr_eq(Arc::as_ptr(own), Arc::as_ptr(theirs)),
                _ => self.is_the_same_leaf(other),
            }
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
        self.members().iter().find(|member| member.name == name).map(|member| &member.value)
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
        fn descend<'s, 'a>(
            name: Option<&'s str>,
            node: &'s Json<'a>,
            visit: &mut impl FnMut(Option<&'s str>, &'s Json<'a>),
        ) {
            visit(name, node);
            node.items().iter().for_each(|item| descend(None, item, visit));
            node.members().iter().for_each(|member| descend(Some(&member.name), &member.value, visit));
        }
        descend(None, self, visit);
    }
}
