//! Runs inspections side by side. A target's clock starts only when its turn comes.

use super::Fleet;
use crate::capture::Capture;
use crate::fetch::Route;
use futures_util::future::join_all;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread, vec};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use url::Url;

/// Local results travel in batches, since waking the reader costs as much as a card.
const BATCH_SIZE: usize = 64;
const BATCH_TIME: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub struct Concurrency {
    /// Targets being retrieved at once.
    pub total: usize,
    /// Of those, from one host and port.
    pub per_host: usize,
}

struct Run<T, F> {
    fleet: Arc<Fleet>,
    finish: F,
    results: SyncSender<Vec<T>>,
    is_abandoned: AtomicBool,
}

impl<T, F: Fn(usize, Capture) -> T> Run<T, F> {
    /// A panic costs one target its report, which then counts as missing.
    fn finish(&self, index: usize, capture: impl FnOnce() -> Capture) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| (self.finish)(index, capture()))).ok()
    }

    fn take_from<I>(&self, shared: &Mutex<vec::IntoIter<I>>) -> Option<I> {
        shared.lock().ok()?.next().filter(|_| !self.is_abandoned.load(Relaxed))
    }

    fn deliver(&self, batch: Vec<T>) {
        if !batch.is_empty() && self.results.send(batch).is_err() {
            self.is_abandoned.store(true, Relaxed);
        }
    }
}

/// Collects the entries at `pending`, and passes each capture through `finish`.
///
/// The receiver ends when all are done. Reading it slowly holds the run back, and dropping it stops the run.
pub fn run<T, F>(
    fleet: Arc<Fleet>,
    pending: Vec<usize>,
    concurrency: Concurrency,
    finish: F,
) -> io::Result<Receiver<Vec<T>>>
where
    T: Send + 'static,
    F: Fn(usize, Capture) -> T + Send + Sync + 'static,
{
    let is_remote =
        |index: &usize| fleet.entries[*index].setup.inspector.needs_network(&fleet.entries[*index].target());
    let (remote, local): (Vec<usize>, Vec<usize>) = pending.into_iter().partition(is_remote);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (results, receiver) = sync_channel(32);
    let run = Arc::new(Run { fleet, finish, results, is_abandoned: AtomicBool::new(false) });

    let threads = cores.min(local.len());
    let local = Arc::new(Mutex::new(local.into_iter()));
    for _ in 0..threads {
        let (run, local) = (run.clone(), local.clone());
        thread::Builder::new().spawn(move || work_locally(&run, &local))?;
    }
    let lanes = lanes(&run.fleet, remote, concurrency.per_host);
    let workers = lanes.len().min(concurrency.total);
    // Two more than the cores, so that a few costly cards do not hold up the rest.
    let (lanes, judging) = (Arc::new(Mutex::new(lanes.into_iter())), Arc::new(Semaphore::new(cores + 2)));
    // A runtime for each thread: work stealing would cost more than it could balance.
    for thread in 0..cores.min(workers) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let start = |_| runtime.spawn(work_remotely(run.clone(), lanes.clone(), judging.clone()));
        let workers: Vec<_> = (thread..workers).step_by(cores).map(start).collect();
        thread::Builder::new().spawn(move || {
            runtime.block_on(join_all(workers));
            runtime.shutdown_background();
        })?;
    }
    Ok(receiver)
}

fn work_locally<T, F: Fn(usize, Capture) -> T>(run: &Run<T, F>, queue: &Queue) {
    let (mut batch, mut started) = (Vec::new(), Instant::now());
    while let Some(index) = run.take_from(queue) {
        let entry = &run.fleet.entries[index];
        batch.extend(run.finish(index, || entry.setup.inspector.collect_local(&entry.target())));
        if batch.len() == BATCH_SIZE || started.elapsed() > BATCH_TIME {
            run.deliver(std::mem::take(&mut batch));
            started = Instant::now();
        }
    }
    run.deliver(batch);
}

/// One origin's targets.
type Queue = Arc<Mutex<vec::IntoIter<usize>>>;

/// Each origin's queue appears up to `per_host` times, the longest first. A worker takes a lane and
/// empties its queue, so it never waits for a host.
fn lanes(fleet: &Fleet, indexes: Vec<usize>, per_host: usize) -> Vec<Queue> {
    let hasher = RandomState::new();
    let with_origin = |index: usize| (hasher.hash_one(fleet.entries[index].target().url().map(Url::origin)), index);
    let mut by_origin: Vec<(u64, usize)> = indexes.into_iter().map(with_origin).collect();
    by_origin.sort_unstable();
    let mut origins: Vec<&[(u64, usize)]> = by_origin.chunk_by(|a, b| a.0 == b.0).collect();
    origins.sort_unstable_by_key(|targets| (Reverse(targets.len()), targets[0].1));
    let lanes_of = |targets: &[(u64, usize)]| {
        let queue: Vec<usize> = targets.iter().map(|(_, index)| *index).collect();
        std::iter::repeat_n(Arc::new(Mutex::new(queue.into_iter())), targets.len().min(per_host))
    };
    origins.into_iter().flat_map(lanes_of).collect()
}

async fn work_remotely<T, F>(run: Arc<Run<T, F>>, lanes: Arc<Mutex<vec::IntoIter<Queue>>>, judging: Arc<Semaphore>)
where
    T: Send + 'static,
    F: Fn(usize, Capture) -> T + Send + Sync + 'static,
{
    while let Some(queue) = run.take_from(&lanes) {
        let mut open_route: Option<Route> = None;
        while let Some(index) = run.take_from(&queue) {
            let entry = &run.fleet.entries[index];
            let (target, inspector) = (entry.target(), &entry.setup.inspector);
            let Some(url) = target.url() else { continue };
            open_route.take_if(|route| route.is_typed != target.is_typed || route.origin != url.origin());
            let route = open_route.get_or_insert_with(|| Route::new(inspector.network.clone(), url, target.is_typed));
            let capture = inspector.collect_on(route, &target).await;

            let run = run.clone();
            if is_light(&capture) {
                let batch = Vec::from_iter(run.finish(index, || capture));
                if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) = run.results.try_send(batch)
                {
                    let _ = spawn_blocking(move || run.deliver(batch)).await;
                }
            } else {
                let _turn = judging.acquire().await;
                let _ = spawn_blocking(move || run.deliver(Vec::from_iter(run.finish(index, || capture)))).await;
            }
        }
    }
}

/// Whether judging is too quick to delay the other retrievals on this thread.
fn is_light(capture: &Capture) -> bool {
    let fetched = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let keys: usize = fetched.chain(&capture.supplied_keys).map(|set| set.keys.len()).sum();
    keys <= 4 && capture.card.as_ref().map_or(0, |card| card.bytes.len()) <= 16 * 1024
}
