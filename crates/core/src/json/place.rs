//! What a finding or a change points at.

use super::{Json, NodeId, push_segment};

/// What an observation points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// No one spot: the document or its delivery.
    Document,
    /// A byte offset in text that could not be parsed.
    Offset(usize),
    Value(NodeId),
    /// The member name that a value stands under.
    Name(NodeId),
    /// A field that this object lacks.
    Absent(NodeId, &'static str),
}

impl Place {
    /// Empty for the whole document.
    pub fn pointer_in(self, root: &Json) -> String {
        let mut pointer = self.node().map(|id| root.pointer_to(id)).unwrap_or_default();
        if let Self::Absent(_, name) = self {
            push_segment(&mut pointer, name);
        }
        pointer
    }

    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Value(id) | Self::Name(id) | Self::Absent(id, _) => Some(id),
            Self::Document | Self::Offset(_) => None,
        }
    }
}

impl From<&Json<'_>> for Place {
    fn from(node: &Json) -> Self {
        Self::Value(node.id)
    }
}
