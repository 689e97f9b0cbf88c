//! How a command ends, and what it says on the way.

use a2a_evidence_core::report::Decision;
use a2a_evidence_core::text::visible;
use anyhow::Result;
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Pass = 0,
    Fail = 1,
    Usage = 2,
    Incomplete = 3,
}

impl From<Option<Decision>> for Exit {
    fn from(decision: Option<Decision>) -> Self {
        match decision {
            Some(Decision::Pass) => Self::Pass,
            Some(Decision::Fail) => Self::Fail,
            None => Self::Incomplete,
        }
    }
}

/// Something that the user must change before the command can run.
pub fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(anyhow::Error::msg(message.into()))
}

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn tell(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", visible(message));
}

pub const EXIT_CODES: &str = "\
Exit codes:
  0  Complete, and the policy passes
  1  Complete, and the policy fails
  2  The invocation is wrong
  3  Incomplete: the card, a key or an answer that the decision needs did not come";
