//! What a probe may do.

use crate::interface::Version;
use crate::listener::Listener;
use crate::wire::Access;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use url::Url;

#[derive(Clone, Default)]
pub struct Options {
    /// The text to send. Without it no task is started.
    pub message: Option<String>,
    /// Probes only the interfaces of this version.
    pub only: Option<Version>,
    /// Registered for push notifications, in place of a name that cannot resolve.
    pub webhook: Option<Url>,
    /// Takes delivery of push notifications.
    pub listener: Option<Arc<Listener>>,
    /// Once set, the probe cancels what it has started, and ends.
    pub interruption: Option<Arc<AtomicBool>>,
    pub access: Access,
}
