//! What one rule saw.

use crate::json::{Edit, Json, NodeId, Place};
use crate::limits;
use crate::report::Fixable;

/// The edits that make an observation go away.
#[derive(Debug)]
pub struct Mend {
    pub fixable: Fixable,
    pub edits: Vec<Edit>,
}

impl Mend {
    /// For a card that has only one sensible reading.
    pub fn safe(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::safe_if(true, edits)
    }

    /// For a guess, or for edits that drop content.
    pub fn risky(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::safe_if(false, edits)
    }

    pub fn safe_if(is_safe: bool, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { fixable: if is_safe { Fixable::Safe } else { Fixable::Unsafe }, edits: edits.into_iter().collect() }
    }
}

/// One thing that a rule saw. The policy makes it a finding.
#[derive(Debug)]
pub struct Observation {
    pub(crate) place: Place,
    /// The value that it is about, by which two rules' findings are known to overlap.
    pub(crate) subject: Option<NodeId>,
    pub(crate) message: String,
    pub(crate) fix: Option<String>,
    pub(crate) mend: Option<Mend>,
    /// It could vanish if something that was not retrieved, such as a key, had been.
    pub(crate) is_provisional: bool,
    /// It fails the card under any threshold, unless it is waived.
    pub(crate) is_decisive: bool,
    /// For a change, the value before and after it.
    pub(crate) values: [Option<String>; 2],
}

/// Where a rule reports. It shows no other rule's observations.
#[derive(Default)]
pub struct Observations {
    pub(crate) listed: Vec<Observation>,
    pub(crate) unlisted: usize,
    /// Lists all, for a caller who makes no report.
    is_unlimited: bool,
    /// Takes what is past the limit, so that a rule need not know.
    overflow: Option<Observation>,
}

impl Observation {
    pub(crate) fn new(place: Place, message: String) -> Self {
        let subject = if let Place::Value(id) | Place::Name(id) = place { Some(id) } else { None };
        Self {
            place,
            subject,
            message,
            fix: None,
            mend: None,
            is_provisional: false,
            is_decisive: false,
            values: [None, None],
        }
    }

    /// Gives a more exact fix than the rule's own.
    pub fn fix(&mut self, fix: impl Into<String>) {
        self.fix = Some(fix.into());
    }

    pub(crate) fn mend(&mut self, mend: impl Into<Option<Mend>>) -> &mut Self {
        self.mend = mend.into().filter(|mend| !mend.edits.is_empty());
        self
    }

    pub(crate) fn about(&mut self, value: &Json) -> &mut Self {
        self.subject = Some(value.id);
        self
    }
}

impl Observations {
    pub(crate) fn unlimited() -> Self {
        Self { is_unlimited: true, ..Self::default() }
    }

    /// Text from the card may stand in `message` only between backticks.
    pub fn add(&mut self, place: impl Into<Place>, message: impl Into<String>) -> &mut Observation {
        let observation = Observation::new(place.into(), message.into());
        if self.is_unlimited || self.listed.len() < limits::FINDINGS_PER_RULE {
            return self.listed.push_mut(observation);
        }
        self.unlisted += 1;
        self.overflow.insert(observation)
    }
}
