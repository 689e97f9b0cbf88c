//! Makes the corrections that the rules propose, and moves a card to another version.

mod for_sdks;
mod migration;

use crate::capture::{Capture, Document};
use crate::card::Card;
use crate::inspection::{Collected, Inspection};
use crate::json::{self, Batch, Edit, Editor, Json};
use crate::judge::proposals;
use crate::limits;
use crate::report::Fixable;
use crate::rules::Mend;
use std::collections::BTreeMap;

/// A correction can uncover another below it. Real cards need three rounds at most.
const ROUNDS: usize = 2 * limits::JSON_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    V1,
    /// With the fields of both versions.
    Hybrid,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Also make the corrections that guess or drop content.
    pub is_unsafe: bool,
    pub form: Option<Form>,
    /// Make the specification and the SDKs sign the same bytes. Implies the v1.0 form.
    pub is_for_sdks: bool,
    /// For each requirement that has none, when it is for the SDKs.
    pub scope: Option<String>,
    /// Take the signatures off first.
    pub unsigns: bool,
}

pub struct Fixed {
    pub before: String,
    pub after: String,
    /// How many findings of each rule were mended.
    pub mended: BTreeMap<String, usize>,
    /// Corrections that were not made, because they would break a signature.
    pub refused: usize,
    /// Whether its form changed, or it was prepared for the SDKs.
    pub is_converted: bool,
    /// What was dropped or assumed for the SDKs' sake.
    pub notes: Vec<String>,
    /// Of the corrected card.
    pub inspection: Inspection,
}

#[derive(Debug, thiserror::Error)]
pub enum FixError {
    #[error("it is signed, and the change would break its signatures")]
    Signed,
    #[error("the SDKs sign nothing of {0} without a scope")]
    NeedsScope(String),
    #[error("the SDKs do not sign {0}, which would have to be dropped")]
    WouldDrop(String),
    #[error("the SDKs would not sign or read {0} as it stands; fill in or correct that by hand")]
    NotForSdks(String),
    #[error("{0}")]
    NotConvertible(String),
    #[error("the result would be past the limits of a card's size or depth")]
    TooLarge,
    #[error("it was not retrieved")]
    NoCard,
}

struct Fixer<'a> {
    collected: &'a Collected,
    options: &'a Options,
    mended: BTreeMap<String, usize>,
    refused: usize,
    is_converted: bool,
    notes: Vec<String>,
}

/// A document that is not strict JSON comes back as it is.
pub fn fix(collected: &Collected, options: &Options) -> Result<Fixed, FixError> {
    let document = collected.capture.card.as_ref().map_err(|_| FixError::NoCard)?;
    let mut fixer =
        Fixer { collected, options, mended: BTreeMap::new(), refused: 0, is_converted: false, notes: Vec::new() };
    let before = crate::encoding::decode_lossy(&document.bytes).into_owned();
    let mut changed: Option<String> = None;
    let rounds = if json::decode(&document.bytes).is_ok() { ROUNDS } else { 0 };
    for _ in 0..rounds {
        let text = changed.as_deref().unwrap_or(&before);
        let next = match json::parse(text) {
            Ok(root) => fixer.round(text, &root)?,
            Err(_) if changed.is_some() => return Err(FixError::TooLarge),
            Err(_) => None,
        };
        match next {
            Some(text) if text.len() > limits::DOCUMENT_BYTES => return Err(FixError::TooLarge),
            Some(text) => changed = Some(text),
            None => break,
        }
    }
    let bytes = changed.as_ref().map_or_else(|| document.bytes.clone(), |text| text.clone().into_bytes());
    let capture =
        Capture { card: Ok(Document { bytes, delivery: document.delivery.clone() }), ..collected.capture.clone() };
    let inspection = Collected { capture, policy: collected.policy.clone() }.judge();
    let Fixer { mended, refused, is_converted, notes, .. } = fixer;
    Ok(Fixed {
        after: changed.unwrap_or_else(|| before.clone()),
        before,
        mended,
        refused,
        is_converted,
        notes,
        inspection,
    })
}

impl Fixer<'_> {
    /// The next text, unless there is nothing left to do. Corrections come first, so that a migration copies no fault.
    fn round(&mut self, text: &str, root: &Json) -> Result<Option<String>, FixError> {
        let signatures = root.get_set("signatures").filter(|list| !list.is_empty());
        if let Some(list) = signatures.filter(|_| self.options.unsigns) {
            return Ok(Some(edited(text, root, &[Mend::safe([Edit::Remove(list.id)])]).0));
        }
        let mut proposed = proposals(root, &self.collected.capture, &self.collected.policy);
        proposed.retain(|proposal| self.options.is_unsafe || proposal.mend.fixable == Fixable::Safe);
        self.refused = proposed.extract_if(.., |proposal| proposal.breaks_a_signature).count();
        if !proposed.is_empty() {
            // A guess must not take the place of what is sure.
            proposed.sort_by_key(|proposal| proposal.mend.fixable == Fixable::Unsafe);
            let (rules, mends): (Vec<_>, Vec<_>) =
                proposed.into_iter().map(|proposal| (proposal.rule, proposal.mend)).unzip();
            let (next, were_made) = edited(text, root, &mends);
            for run in Vec::from_iter(rules.into_iter().zip(were_made).filter(|(_, was_made)| *was_made))
                .chunk_by(|a, b| a.0 == b.0)
            {
                *self.mended.entry(run[0].0.to_owned()).or_default() += run.len();
            }
            return Ok(Some(next));
        }
        let Some(card) = Card::read(root) else { return Ok(None) };
        match self.conversion(card)? {
            mends if mends.is_empty() => Ok(None),
            _ if signatures.is_some() => Err(FixError::Signed),
            mends => {
                self.is_converted = true;
                Ok(Some(edited(text, root, &mends).0))
            }
        }
    }

    fn conversion(&mut self, card: Card) -> Result<Vec<Mend>, FixError> {
        let options = self.options;
        let Some(form) = options.form.or(options.is_for_sdks.then_some(Form::V1)) else { return Ok(Vec::new()) };
        match migration::edits(card, form)? {
            edits if !edits.is_empty() => Ok(vec![Mend::safe(edits)]),
            _ if options.is_for_sdks => for_sdks::mends(card, options, &mut self.notes),
            _ => Ok(Vec::new()),
        }
    }
}

/// The text with as many of the mends as can be made together, and which those are.
fn edited(text: &str, root: &Json, mends: &[Mend]) -> (String, Vec<bool>) {
    let (editor, mut batch) = (Editor::new(text, root), Batch::default());
    let were_made = mends.iter().map(|mend| editor.admit(&mut batch, &mend.edits)).collect();
    (editor.apply(&batch), were_made)
}
