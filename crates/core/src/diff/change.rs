//! One change, and the list of them.

use crate::json::{NodeId, Place};
use crate::limits;
use crate::report::Class;
use std::collections::HashSet;

#[derive(Clone, Debug)]
pub struct Change {
    pub class: Class,
    pub message: String,
    /// The new card's value, or the parent of what it lost.
    pub node: NodeId,
    /// A field of `node` that is gone.
    pub lost_field: Option<&'static str>,
    /// Masked.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Only that the new signature could not be checked.
    pub awaits_key: bool,
}

impl Change {
    pub fn place(&self) -> Place {
        self.lost_field.map_or(Place::Value(self.node), |name| Place::Absent(self.node, name))
    }

    pub fn new(class: Class, node: NodeId, message: String) -> Self {
        Self { class, message, node, lost_field: None, before: None, after: None, awaits_key: false }
    }
}

/// Lists changes as far as a report has room, and counts the rest.
#[derive(Default)]
pub struct Changes {
    listed: Vec<Change>,
    /// By class.
    bytes: [usize; 4],
    unlisted: [usize; 4],
}

impl Changes {
    pub fn push(&mut self, class: Class, describe: impl FnOnce() -> Change) {
        if self.bytes[class as usize] > limits::CHANGE_BYTES {
            self.unlisted[class as usize] += 1;
            return;
        }
        let change = describe();
        let texts = [Some(&change.message), change.before.as_ref(), change.after.as_ref()];
        self.bytes[class as usize] += size_of::<Change>() + texts.into_iter().flatten().map(String::len).sum::<usize>();
        self.listed.push(change);
    }

    pub fn finish(mut self) -> Vec<Change> {
        let mut seen = HashSet::new();
        self.listed.retain(|change| seen.insert((change.message.clone(), change.before.clone(), change.after.clone())));
        for class in [Class::Security, Class::Breaking, Class::Review, Class::Harmless] {
            if let count @ 1.. = self.unlisted[class as usize] {
                let message = format!("There are {count} more changes of this class than a report lists.");
                self.listed.push(Change::new(class, NodeId::default(), message));
            }
        }
        self.listed
    }
}
