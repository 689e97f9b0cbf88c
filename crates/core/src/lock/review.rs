//! What an inspection means for a lock.

use super::Lock;
use super::file::Entry;
use crate::capture::{Capture, Locking};
use crate::evidence::bundle::repeats_a_credential;
use crate::evidence::sensitivity::{Sensitivity, sensitivity};
use crate::inspection::Collected;
use crate::judge::{changes_since, judge};
use crate::report::{ChangeReport, Class, Decision, Failure, Reason, Verdict};

/// How an inspected card stands to its entry.
#[derive(Clone, Debug)]
pub enum Review {
    /// It has no entry, and this would be it.
    New(Entry),
    /// It means what its entry does, and has the same keys.
    Same,
    /// It differs in these ways, and this would be its entry.
    Changed(Entry, Vec<ChangeReport>),
    /// It cannot be approved, for these reasons.
    Fails(Vec<String>),
    /// It could not be judged.
    Incomplete(Failure),
}

impl Lock {
    /// Judges the card by the policy alone, and compares it with the entry for `address`.
    pub fn review(&self, address: &str, Collected { capture, policy }: &Collected) -> Review {
        // A local card keeps the locked keys, unless others are given.
        let supplied_keys = capture.supplied_keys.clone().or_else(|| capture.baseline.as_ref()?.keys.clone());
        let capture = &Capture { supplied_keys, baseline: None, lock: Locking::None, ..capture.clone() };
        let report = judge(capture, policy);
        if let Some(failure) = &report.incomplete {
            return Review::Incomplete(failure.clone());
        }
        if report.decision != Some(Decision::Pass) {
            let blocking = report.findings.iter().filter(|finding| finding.blocking).take(5);
            return Review::Fails(blocking.map(|finding| format!("{}: {}", finding.rule, finding.message)).collect());
        }
        // An outage must not get a signed card approved without its key.
        let mut faults = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().err());
        let is_passing = |fault: &&Failure| {
            fault.reason.is_transient() || matches!(fault.reason, Reason::Offline | Reason::AddressRefused)
        };
        if let Some(fault) = faults.find(is_passing) {
            return Review::Incomplete(Failure::new(
                Reason::KeyUnavailable,
                format!("Its key set was not retrieved. {fault}"),
            ));
        }
        let holds_a_secret = sensitivity(capture) == Sensitivity::Secret || repeats_a_credential(capture);
        let old = self.entry(address);
        let Some(new) = Entry::of(old.map_or(address, Entry::address), capture, policy).filter(|_| !holds_a_secret)
        else {
            return Review::Fails(vec![
                "The card, its keys or its URL holds a secret, and a lock file holds none.".to_owned(),
            ]);
        };
        let Some(old) = old else { return Review::New(new) };
        if (old.verdict(), new.verdict()) == (Verdict::Verified, Verdict::KeyUnavailable) {
            let why = "Its signature cannot be checked, so approving it would drop the approved key. If you gave a key set \
                when you locked it, give that again. If the key is gone for good, delete its entry and add it anew.";
            return Review::Fails(vec![why.to_owned()]);
        }
        let whole = |message: &str| ChangeReport {
            class: Class::Review,
            pointer: String::new(),
            message: message.to_owned(),
            before: None,
            after: None,
        };
        match changes_since(old.baseline(false), capture.clone(), policy) {
            None => Review::Changed(new, vec![whole("Its entry holds no readable card.")]),
            Some(changes) if !changes.is_empty() => Review::Changed(new, changes),
            Some(_) if old.is_signed_like(&new) => Review::Same,
            Some(_) => Review::Changed(
                new,
                vec![whole("Its signature entries changed, or its card for 0.3 clients came or went.")],
            ),
        }
    }
}
