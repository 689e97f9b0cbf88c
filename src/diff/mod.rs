//! Compares two cards by what they mean.

mod compare;
mod pair;
mod signing;
mod upgrade;
mod view;

pub use signing::Signing;
pub use upgrade::requirement_as_v1;

use crate::card::{Card, Shape};
use crate::json::NodeId;
use crate::text::quote;
use compare::Endpoints;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Changes where requests and credentials go, what protects them, or who vouches for the card.
    Security,
    /// Takes away something that clients may rely on.
    Breaking,
    /// Only a person can tell, as with text that a model will read.
    Review,
    Harmless,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub class: Class,
    pub message: String,
    /// The new card's value, or the parent of what it lost.
    pub node: NodeId,
    /// A field of `node` that is gone.
    pub lost_field: Option<&'static str>,
    /// Masked and abridged.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Only that the new signature could not be checked.
    pub awaits_key: bool,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Security => "security",
            Self::Breaking => "breaking",
            Self::Review => "review",
            Self::Harmless => "harmless",
        }
    }
}

impl Change {
    fn new(class: Class, node: NodeId, message: String) -> Self {
        Self { class, message, node, lost_field: None, before: None, after: None, awaits_key: false }
    }
}

/// What changed between two cards and between their signatures, the gravest first.
pub fn changes(old: (Card, &Signing), new: (Card, &Signing)) -> Vec<Change> {
    let mut changes = content_changes(old.0, new.0);
    changes.extend(new_shadows(old.0, new.0));
    let is_same_content = changes.is_empty();
    changes.extend(signing::change(old, new, is_same_content));
    changes.sort_by_key(|change| change.class);
    changes
}

/// The one kind of spelled-out default that is a change.
fn new_shadows(old: Card, new: Card) -> Vec<Change> {
    let earlier: HashSet<String> = old.shadowing_defaults().into_iter().map(|id| old.root.pointer_to(id)).collect();
    let change = |id| {
        let pointer = Some(new.root.pointer_to(id)).filter(|pointer| !earlier.contains(pointer))?;
        let message =
            format!("The default at {} now hides that field's other form from some clients.", quote(&pointer));
        Some(Change::new(Class::Security, id, message))
    };
    new.shadowing_defaults().into_iter().filter_map(change).collect()
}

/// Clients of each version read a hybrid differently, so each reading is compared.
fn content_changes(old: Card, new: Card) -> Vec<Change> {
    let (old_readings, new_readings) = (view::readings(old), view::readings(new));
    let (old_views, new_views) = (view::normalised(&old_readings), view::normalised(&new_readings));
    let mut changes = Vec::new();
    for version in 0..2 {
        // A hybrid's half that is new, or gone, is held against what the other card has instead.
        let (old_view, new_view, endpoints) = match (&old_views[version], &new_views[version]) {
            (Some(old_view), Some(new_view)) => (Some(old_view), Some(new_view), Endpoints::All),
            (None, Some(half)) if new.shape == Shape::Hybrid => {
                (old_views[1 - version].as_ref(), Some(half), Endpoints::Added)
            }
            (Some(half), None) if old.shape == Shape::Hybrid => {
                (Some(half), new_views[1 - version].as_ref(), Endpoints::Removed)
            }
            (None, Some(new_view)) => (old_views[1 - version].as_ref(), Some(new_view), Endpoints::All),
            (_, None) => continue,
        };
        if let Some((old_view, new_view)) = old_view.zip(new_view) {
            compare::cards(old_view, new_view, endpoints, &mut changes);
        }
    }
    let mut seen = HashSet::new();
    changes.retain(|change| seen.insert((change.message.clone(), change.before.clone(), change.after.clone())));
    changes
}
