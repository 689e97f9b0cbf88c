//! Matches the values of one card with those of another.

use crate::json::{Json, NodeId, Notation};
use std::collections::HashMap;
use std::hash::Hash;

pub type Side<'a> = Option<&'a Json<'a>>;

/// The same thing in both cards. At least one side is there.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub name: &'a str,
    /// In the new card.
    pub parent: NodeId,
}

impl<'a> Pair<'a> {
    pub fn node(self) -> NodeId {
        self.new.map_or(self.parent, |new| new.id)
    }

    pub fn are_objects(self) -> bool {
        self.old.is_some_and(Json::is_object) && self.new.is_some_and(Json::is_object)
    }

    /// Whether each side is of this type, or absent.
    pub fn can_be(self, is_type: fn(&Json<'a>) -> bool) -> bool {
        self.old.is_none_or(is_type) && self.new.is_none_or(is_type)
    }

    pub fn differs(self) -> bool {
        let [old, new] = [self.old, self.new].map(|side| side.map(|value| value.to_canonical(Notation::Exact)));
        old != new
    }

    pub fn members(self) -> impl Iterator<Item = Pair<'a>> {
        let [old, new] = [self.old, self.new].map(|side| side.map_or(&[][..], Json::members));
        matched(old, new, |member| &*member.name).map(move |(old, new)| Pair {
            old: old.map(|member| &member.value),
            new: new.map(|member| &member.value),
            name: old.or(new).map_or("", |member| &member.name),
            parent: self.node(),
        })
    }

    /// List elements, matched by `key` and named by their member `name`.
    pub fn elements(self, name: &str, key: impl Fn(&'a Json<'a>) -> Vec<u8>) -> impl Iterator<Item = Pair<'a>> {
        let [old, new] = [self.old, self.new].map(|side| side.map_or(&[][..], Json::items));
        matched(old, new, key).map(move |(old, new)| {
            let name = old.or(new).and_then(|item| item.get_str(name)).unwrap_or_default();
            Pair { old, new, name, parent: self.node() }
        })
    }
}

/// The old items, each with the first new one of its key that is still free, and then the other new ones.
fn matched<'t, T, K: Hash + Eq>(
    old: &'t [T],
    new: &'t [T],
    key: impl Fn(&'t T) -> K,
) -> impl Iterator<Item = (Option<&'t T>, Option<&'t T>)> {
    let mut free: HashMap<K, Vec<u32>> = HashMap::new();
    for (index, item) in new.iter().enumerate().rev() {
        free.entry(key(item)).or_default().push(index as u32);
    }
    let partners: Vec<Option<u32>> = old.iter().map(|item| free.get_mut(&key(item))?.pop()).collect();
    let mut added: Vec<u32> = free.into_values().flatten().collect();
    added.sort_unstable();
    let kept = old.iter().zip(partners).map(|(item, partner)| (Some(item), partner.map(|index| &new[index as usize])));
    kept.chain(added.into_iter().map(|index| (None, Some(&new[index as usize]))))
}
