//! Matches the values of one card with those of another.

use crate::json::{Dialect, Json, NodeId};
use std::collections::HashMap;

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
        let [old, new] = [self.old, self.new].map(|side| side.map(|value| value.to_canonical(Dialect::Exact)));
        old != new
    }

    pub fn members(self) -> Vec<Pair<'a>> {
        let named = |side: Side<'a>| {
            side.map_or(&[][..], Json::members).iter().map(|member| (&*member.name, &*member.name, &member.value))
        };
        self.matched(named(self.old), named(self.new))
    }

    /// List elements, matched by `key` and named by their member `name`.
    pub fn elements(self, name: &str, key: impl Fn(&'a Json<'a>) -> Vec<u8>) -> Vec<Pair<'a>> {
        let keyed = |side: Side<'a>| {
            let mut repeats = HashMap::new();
            let entry = |item: &'a Json<'a>| {
                let repeat = *repeats.entry(key(item)).and_modify(|count| *count += 1).or_insert(0);
                ((key(item), repeat), item.get_str(name).unwrap_or_default(), item)
            };
            side.map_or(&[][..], Json::items).iter().map(entry).collect::<Vec<_>>().into_iter()
        };
        self.matched(keyed(self.old), keyed(self.new))
    }

    fn matched<K: std::hash::Hash + Eq, I: Iterator<Item = (K, &'a str, &'a Json<'a>)>>(
        self,
        old: I,
        new: I,
    ) -> Vec<Pair<'a>> {
        let (mut pairs, mut index_of, parent) = (Vec::new(), HashMap::new(), self.node());
        for (key, name, value) in old {
            index_of.insert(key, pairs.len());
            pairs.push(Pair { old: Some(value), new: None, name, parent });
        }
        for (key, name, value) in new {
            match index_of.get(&key) {
                Some(&index) => pairs[index].new = Some(value),
                None => pairs.push(Pair { old: None, new: Some(value), name, parent }),
            }
        }
        pairs
    }
}
