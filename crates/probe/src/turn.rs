//! Interfaces are probed side by side, but only one at a time may hold large replies.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

/// One interface's claim. Once it has the turn, it keeps it until it is dropped.
pub struct Turn {
    all: Arc<Semaphore>,
    own: OnceCell<OwnedSemaphorePermit>,
    clock: Mutex<Clock>,
}

#[derive(Default)]
struct Clock {
    waited: Duration,
    waiting_since: Option<Instant>,
}

/// Stops the clock, also when a wait is given up.
struct Waiting<'a>(&'a Turn);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        *self.0.clock() = Clock { waited: self.0.waited(), waiting_since: None };
    }
}

impl Default for Turn {
    fn default() -> Self {
        Self::among(Semaphore::new(1).into())
    }
}

impl Turn {
    fn among(all: Arc<Semaphore>) -> Self {
        Self { all, own: OnceCell::new(), clock: Mutex::default() }
    }

    /// Another claim on the same turn.
    pub fn rival(&self) -> Arc<Self> {
        Self::among(self.all.clone()).into()
    }

    pub async fn take(&self) {
        let wait = async || {
            self.clock().waiting_since = Some(Instant::now());
            let _waiting = Waiting(self);
            self.all.clone().acquire_owned().await.expect("the semaphore is never closed")
        };
        self.own.get_or_init(wait).await;
    }

    /// Time that was ours, and that the agent must not be charged with.
    pub fn waited(&self) -> Duration {
        let clock = self.clock();
        clock.waited + clock.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn clock(&self) -> MutexGuard<'_, Clock> {
        self.clock.lock().expect("no holder panics")
    }
}
