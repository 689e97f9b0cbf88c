//! Whether two trees say the same, in any order of their members.

use super::{Json, Member, Value};

/// Searching a longer object for each of its members would take quadratic time.
const SEARCHED_MEMBERS: usize = 32;

impl Json<'_> {
    /// For two objects, whose member `ignored` may differ. May say no for very wide objects that are equal.
    pub(crate) fn equals_apart_from(&self, other: &Json, ignored: &str) -> bool {
        let is_counted = |member: &&Member| member.name != ignored;
        let [own, theirs] = [self, other].map(|object| object.members().iter().filter(is_counted).count());
        own == theirs && self.members().iter().filter(is_counted).all(|member| has(other, member))
    }

    /// The same for any two values.
    pub(crate) fn equals(&self, other: &Json) -> bool {
        match (&self.value, &other.value) {
            _ if self.shares_all_with(other) => true,
            (Value::Array(own), Value::Array(theirs)) => {
                own.len() == theirs.len() && own.iter().zip(theirs.iter()).all(|(a, b)| a.equals(b))
            }
            (Value::Object(own), Value::Object(theirs)) => {
                own.len() == theirs.len() && own.iter().all(|member| has(other, member))
            }
            _ => self.is_the_same_leaf(other),
        }
    }

    pub(super) fn is_the_same_leaf(&self, other: &Json) -> bool {
        match (&self.value, &other.value) {
            (Value::String(own), Value::String(theirs)) => own == theirs,
            (Value::Bool(own), Value::Bool(theirs)) => own == theirs,
            (Value::Integer(own), Value::Integer(theirs)) => own == theirs,
            (Value::LongInteger(own), Value::LongInteger(theirs)) => own == theirs,
            (Value::Float(own), Value::Float(theirs)) => own.to_bits() == theirs.to_bits(),
            (Value::Null, Value::Null) => true,
            _ => false,
        }
    }
}

fn has(object: &Json, member: &Member) -> bool {
    object.members().len() <= SEARCHED_MEMBERS
        && object.get(&member.name).is_some_and(|value| value.equals(&member.value))
}
