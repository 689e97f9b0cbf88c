//! Trees that are derived from another, and share all that they leave unchanged.

use super::{Json, Member, Value, is_same_name};
use std::sync::Arc;

/// What a view makes of a value. Most stay the same, and saying so needs no copy.
pub enum Revision<T> {
    Same,
    Gone,
    To(T),
}

impl<T: Clone> Revision<T> {
    /// What is left of `old`.
    pub fn of(self, old: &T) -> Option<T> {
        match self {
            Self::Same => Some(old.clone()),
            Self::Gone => None,
            Self::To(new) => Some(new),
        }
    }

    fn between(old: &T, new: Option<T>, is_same: impl Fn(&T, &T) -> bool) -> Self {
        new.map_or(Self::Gone, |new| if is_same(old, &new) { Self::Same } else { Self::To(new) })
    }
}

impl<'a> Revision<Json<'a>> {
    /// For the member that holds the value.
    pub fn under(self, name: &'a str) -> Revision<Member<'a>> {
        match self {
            Self::Same => Revision::Same,
            Self::Gone => Revision::Gone,
            Self::To(value) => Revision::To(Member::new(name, value)),
        }
    }
}

/// Nothing is allocated before the first difference.
fn unless_the_same<'s, T: Clone>(old: &'s [T], mut revise: impl FnMut(&'s T) -> Revision<T>) -> Option<Arc<[T]>> {
    let (index, first) = old.iter().enumerate().find_map(|(index, one)| match revise(one) {
        Revision::Same => None,
        change => Some((index, change.of(one))),
    })?;
    let mut all = Vec::with_capacity(old.len());
    all.extend(old[..index].iter().cloned().chain(first));
    all.extend(old[index + 1..].iter().filter_map(|one| revise(one).of(one)));
    Some(all.into())
}

impl<'s> Json<'s> {
    /// For an object.
    pub(crate) fn revise_members(
        &'s self,
        revise: impl FnMut(&'s Member<'s>) -> Revision<Member<'s>>,
    ) -> Revision<Self> {
        unless_the_same(self.members(), revise)
            .map_or(Revision::Same, |new| Revision::To(self.with(Value::Object(new))))
    }

    /// For an array.
    pub(crate) fn revise_items(&'s self, revise: impl FnMut(&'s Self) -> Revision<Self>) -> Revision<Self> {
        unless_the_same(self.items(), revise).map_or(Revision::Same, |new| Revision::To(self.with(Value::Array(new))))
    }

    /// This object, with only the members that `keep` gives.
    pub fn keep_members(&'s self, mut keep: impl FnMut(&'s Member<'s>) -> Option<Member<'s>>) -> Self {
        let is_same =
            |old: &Member, new: &Member| new.value.shares_all_with(&old.value) && is_same_name(&new.name, &old.name);
        let kept = self.revise_members(|old| Revision::between(old, keep(old), is_same)).of(self);
        kept.filter(Json::is_object).unwrap_or_else(|| self.with(Value::Object(Arc::default())))
    }

    /// This array, with only the elements that `keep` gives.
    pub fn keep_items(&'s self, mut keep: impl FnMut(&'s Self) -> Option<Self>) -> Self {
        let kept = self.revise_items(|old| Revision::between(old, keep(old), Json::shares_all_with)).of(self);
        kept.filter(Json::is_array).unwrap_or_else(|| self.with(Value::Array(Arc::default())))
    }

    /// Whether this is a copy of `other`, told without descending.
    pub(crate) fn shares_all_with(&self, other: &Json) -> bool {
        self.id == other.id
            && match (&self.value, &other.value) {
                (Value::Array(own), Value::Array(theirs)) => std::ptr::addr_eq(Arc::as_ptr(own), Arc::as_ptr(theirs)),
                (Value::Object(own), Value::Object(theirs)) => std::ptr::addr_eq(Arc::as_ptr(own), Arc::as_ptr(theirs)),
                (Value::String(own), Value::String(theirs)) if std::ptr::eq(&**own, &**theirs) => true,
                _ => self.is_the_same_leaf(other),
            }
    }
}
