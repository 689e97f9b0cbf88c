//! What a probe may do.

use crate::interface::Version;
use crate::wire::Access;
use url::Url;

#[derive(Clone, Default)]
pub struct Options {
    /// The text to send. Without it no task is started.
    pub message: Option<String>,
    /// Probes only the interfaces of this version.
    pub only: Option<Version>,
    /// Registered for push notifications, in place of a name that cannot resolve.
    pub webhook: Option<Url>,
    pub access: Access,
}
