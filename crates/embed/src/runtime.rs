//! The threads that wait for the network, so that the host's own never do.

use crate::error::{Error, STACK_BYTES, panicked};
use futures_util::FutureExt;
use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::AbortHandle;

/// With the process that started it.
static RUNTIME: Mutex<Option<(u32, Runtime)>> = Mutex::new(None);

/// Work in the background.
pub struct Running(AbortHandle);

impl Running {
    /// Closes its connections. Its callback may then never be called.
    pub fn cancel(&self) {
        self.0.abort();
    }
}

pub fn start<T: Send + 'static>(
    runtime: &Handle,
    work: impl Future<Output = T> + Send + 'static,
    done: impl FnOnce(Result<T, Error>) + Send + 'static,
) -> Running {
    let task = runtime.spawn(async move {
        let result = AssertUnwindSafe(work).catch_unwind().await.or_else(panicked);
        // Waiting here for a host's lock would use up the time of other scans.
        tokio::task::spawn_blocking(move || done(result));
    });
    Running(task.abort_handle())
}

/// Drops all work, and lets running callbacks finish. For a host that must not be called while it exits.
pub fn shut_down() {
    let taken = own_runtime().take();
    if let Some((_, runtime)) = taken {
        // A stalled DNS lookup cannot be cancelled.
        runtime.shutdown_timeout(Duration::from_secs(1));
    }
}

pub fn handle() -> Result<Handle, Error> {
    let mut slot = own_runtime();
    if let Some((_, runtime)) = &*slot {
        return Ok(runtime.handle().clone());
    }
    let mut builder = Builder::new_multi_thread();
    let runtime = builder.enable_all().thread_name("a2a-evidence").thread_stack_size(4 * STACK_BYTES).build();
    let runtime = runtime.map_err(|error| Error::Internal(error.to_string()))?;
    Ok(slot.insert((std::process::id(), runtime)).1.handle().clone())
}

fn own_runtime() -> MutexGuard<'static, Option<(u32, Runtime)>> {
    let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked child has none of its parent's threads, and dropping the runtime would wait for them.
    std::mem::forget(slot.take_if(|(process, _)| *process != std::process::id()));
    slot
}
