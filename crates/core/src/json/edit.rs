//! Changes to a document, described by its values and not yet by its text.

use super::{Json, NodeId, Value};

/// Each names a value of the parsed document.
#[derive(Clone, Debug)]
pub enum Edit {
    Replace(NodeId, Piece),
    /// Gives a member another name.
    Rename(NodeId, &'static str),
    /// Takes out a member or an element.
    Remove(NodeId),
    /// Appends a member to an object.
    Add(NodeId, &'static str, Piece),
}

/// A new value. What it takes from the document keeps its spelling.
#[derive(Clone, Debug)]
pub enum Piece {
    Source(NodeId),
    /// A number of the document, as a string.
    Quoted(NodeId),
    /// JSON text.
    Scalar(String),
    Array(Vec<Piece>),
    Object(Vec<(String, Piece)>),
}

impl Edit {
    pub fn node(&self) -> NodeId {
        match self {
            Self::Replace(id, _) | Self::Rename(id, _) | Self::Remove(id) | Self::Add(id, ..) => *id,
        }
    }

    pub fn replace(old: &Json, new: impl Into<Piece>) -> Self {
        Self::Replace(old.id, new.into())
    }

    /// Replaces the member, or else adds it.
    pub fn set(object: &Json, name: &'static str, value: impl Into<Piece>) -> Self {
        match object.get(name) {
            Some(old) => Self::replace(old, value),
            None => Self::Add(object.id, name, value.into()),
        }
    }

    /// Renames a member of `object`, in place of any that has that name.
    pub fn rename(object: &Json, value: &Json, name: &'static str) -> Vec<Self> {
        let displaced = object.get(name).filter(|old| old.id != value.id).map(|old| Self::Remove(old.id));
        displaced.into_iter().chain([Self::Rename(value.id, name)]).collect()
    }
}

impl Piece {
    /// A tree that is derived from the document `root`.
    pub fn derived(tree: &Json, root: &Json) -> Self {
        Self::convert(tree, &|node| root.path_to(node.id).last().is_some_and(|source| source.shares_all_with(node)))
    }

    /// A tree that owes nothing to the document.
    pub fn literal(tree: &Json) -> Self {
        Self::convert(tree, &|_| false)
    }

    fn convert(node: &Json, is_source: &dyn Fn(&Json) -> bool) -> Self {
        match &node.value {
            _ if is_source(node) => Self::Source(node.id),
            Value::Array(items) => Self::Array(items.iter().map(|item| Self::convert(item, is_source)).collect()),
            Value::Object(members) => {
                Self::object(members.iter().map(|member| (&*member.name, Self::convert(&member.value, is_source))))
            }
            _ => Self::Scalar(serde_json::to_string(node).expect("plain data")),
        }
    }

    pub fn object<'n>(members: impl IntoIterator<Item = (&'n str, Piece)>) -> Self {
        Self::Object(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn wrapped_in(self, name: &str) -> Self {
        Self::object([(name, self)])
    }
}

impl From<&Json<'_>> for Piece {
    fn from(source: &Json) -> Self {
        Self::Source(source.id)
    }
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Self::Scalar(serde_json::to_string(text).expect("plain data"))
    }
}

impl From<bool> for Piece {
    fn from(flag: bool) -> Self {
        Self::Scalar(flag.to_string())
    }
}
