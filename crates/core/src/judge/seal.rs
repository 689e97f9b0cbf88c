//! Which edits a card's signatures survive.

use crate::card::Card;
use crate::json::{Edit, Json, NodeId};
use crate::rules::Mend;
use crate::signature::Assessment;
use std::cell::OnceCell;
use std::collections::HashSet;

pub struct Seal<'s> {
    root: &'s Json<'s>,
    signatures: &'s Assessment<'s>,
    /// The values that some signature is over. `None` when one could not be checked, and may be over anything.
    signed: OnceCell<Option<HashSet<NodeId>>>,
}

impl<'s> Seal<'s> {
    /// `None` for an unsigned card.
    pub fn of(card: Card<'s>, signatures: &'s Assessment<'s>) -> Option<Self> {
        (!signatures.signatures.is_empty()).then_some(Self { root: card.root, signatures, signed: OnceCell::new() })
    }

    pub fn survives(&self, mend: &Mend) -> bool {
        let entries = self.root.get("signatures").map(|list| list.id);
        mend.edits.iter().all(|edit| {
            self.root.path_to(edit.node()).nth(1).map(|member| member.id) == entries
                || matches!(edit, Edit::Remove(id) if self.signed().is_some_and(|signed| !signed.contains(id)))
        })
    }

    fn signed(&self) -> Option<&HashSet<NodeId>> {
        let collect = || {
            let mut signed = HashSet::new();
            for checked in &self.signatures.signatures {
                self.signatures
                    .payloads
                    .content(checked.outcome.profile()?)
                    .each_value(&mut |_, node| _ = signed.insert(node.id));
            }
            Some(signed)
        };
        self.signed.get_or_init(collect).as_ref()
    }
}
