//! Why a signature was not checked against any key.

use crate::report::Code;

#[derive(Clone, Debug)]
pub struct Cause {
    pub code: Code,
    pub reason: String,
    pub fix: Option<String>,
}

impl Code {
    pub(crate) fn because(self, reason: impl Into<String>) -> Cause {
        Cause { code: self, reason: reason.into(), fix: None }
    }
}
