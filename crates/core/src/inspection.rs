//! The two stages of an inspection: what was collected, and what came of judging it.

use crate::advice::Wording;
use crate::capture::Capture;
use crate::evidence::bundle::{self, BundleError};
use crate::judge::{compare, judge};
use crate::policy::Policy;
use crate::report::{Comparison, Report};
use std::sync::Arc;

/// A card with its keys and the record of their retrieval, ready to be judged under a policy.
///
/// Judging needs no runtime and opens no socket, so it can move to another thread.
#[derive(Clone, Debug)]
pub struct Collected {
    /// What was retrieved.
    pub capture: Capture,
    /// What it will be judged by.
    pub policy: Arc<Policy>,
}

/// A finished inspection.
#[derive(Clone, Debug)]
pub struct Inspection {
    collected: Collected,
    report: Report,
}

impl Collected {
    /// Never fails: whatever went wrong is in the report.
    pub fn judge(self) -> Inspection {
        Inspection { report: judge(&self.capture, &self.policy), collected: self }
    }

    /// What has changed since an earlier card, by meaning.
    pub fn changes_since(&self, earlier: &Capture) -> Comparison {
        compare(earlier, &self.capture, &self.policy)
    }
}

impl Inspection {
    /// The findings and the decision.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The report alone.
    pub fn into_report(self) -> Report {
        self.report
    }

    /// The report, with its advice in an interface's own words.
    pub fn into_report_in(mut self, wording: Wording) -> Report {
        wording.reword(&mut self.report);
        self.report
    }

    /// A copy of the same, for when a bundle is still to be written.
    pub fn report_in(&self, wording: Wording) -> Report {
        let mut report = self.report.clone();
        wording.reword(&mut report);
        report
    }

    /// What was judged, and by which policy.
    pub fn collected(&self) -> &Collected {
        &self.collected
    }

    /// The text of a bundle, from which anyone can replay this inspection.
    pub fn bundle(&self) -> Result<String, BundleError> {
        bundle::write(&self.collected.capture, &self.collected.policy, &self.report)
    }
}
