//! The runtime of a command that makes requests.

use anyhow::Result;

pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A stalled DNS lookup holds a thread that cannot be cancelled.
    runtime.shutdown_background();
    Ok(result)
}
