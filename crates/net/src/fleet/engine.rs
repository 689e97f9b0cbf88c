//! Runs inspections side by side. A target's clock starts only when its turn comes.

use super::Fleet;
use crate::Route;
use crate::inspect::{Inspector, collect_on};
use crate::keys::KeyCache;
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::inspection::{Collected, Inspection};
use futures_util::future::join_all;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread, vec};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use url::Url;

/// Results travel in batches, since waking the reader costs as much as a card.
const BATCH_SIZE: usize = 64;
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Smaller, since these wait in memory for a slow reader, and a stranger's card can have a large report.
const REMOTE_BATCH_SIZE: usize = 8;
/// Taken by one thread at once, which keeps their reports nearly in order. A slow one delays the others.
const MOST_NEIGHBOURS: usize = 8;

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
    keys: LazyLock<KeyCache>,
}

impl<T, F: Fn(usize, Inspection) -> T> Run<T, F> {
    /// A panic costs one target its report, which then counts as missing.
    fn finish(&self, index: usize, collect: impl FnOnce() -> Collected) -> Option<T> {
        let inspect = || {
            let mut collected = collect();
            collected.capture.target = self.fleet.label(index);
            (self.finish)(index, collected.judge())
        };
        catch_unwind(AssertUnwindSafe(inspect)).ok()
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

/// Inspects the entries at `pending`, and passes each inspection through `finish`.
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
    F: Fn(usize, Inspection) -> T + Send + Sync + 'static,
{
    let is_remote =
        |index: &usize| fleet.entries[*index].setup.inspector.needs_network(&fleet.entries[*index].target());
    let (remote, local): (Vec<usize>, Vec<usize>) = pending.into_iter().partition(is_remote);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (results, receiver) = sync_channel(32);
    let run = Arc::new(Run {
        fleet,
        finish,
        results,
        is_abandoned: AtomicBool::new(false),
        keys: LazyLock::new(KeyCache::default),
    });

    let threads = cores.min(local.len());
    let local = Arc::new(Mutex::new(local.into_iter()));
    for _ in 0..threads {
        let (run, local) = (run.clone(), local.clone());
        thread::Builder::new().spawn(move || work_locally(&run, &local, threads))?;
    }
    let lanes = lanes(&run.fleet, remote, concurrency.per_host);
    let workers = lanes.len().min(concurrency.total);
    let lanes = Arc::new(Mutex::new(lanes.into_iter()));
    // Costly cards are judged on the same few threads, since each thread keeps the memory that it once needed.
    let judges = Arc::new(tokio::runtime::Builder::new_current_thread().max_blocking_threads(cores).build()?);
    // A runtime for each thread: work stealing would cost more than it could balance.
    for thread in 0..cores.min(workers) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (outbox, finished) = mpsc::channel(REMOTE_BATCH_SIZE);
        let start =
            |_| runtime.spawn(work_remotely(run.clone(), lanes.clone(), judges.handle().clone(), outbox.clone()));
        let mut tasks: Vec<_> = (thread..workers).step_by(cores).map(start).collect();
        tasks.push(runtime.spawn(deliver_in_batches(run.clone(), finished)));
        let judges = judges.clone();
        thread::Builder::new().spawn(move || {
            runtime.block_on(join_all(tasks));
            runtime.shutdown_background();
            drop(judges);
        })?;
    }
    Ok(receiver)
}

fn work_locally<T, F: Fn(usize, Inspection) -> T>(run: &Run<T, F>, queue: &Queue, threads: usize) {
    let next_stretch = || {
        let mut left = queue.lock().ok()?;
        let length = (left.len() / (8 * threads)).clamp(1, MOST_NEIGHBOURS);
        Some(Vec::from_iter(left.by_ref().take(length))).filter(|stretch| !stretch.is_empty())
    };
    let (mut batch, mut started) = (Vec::new(), Instant::now());
    for index in std::iter::from_fn(next_stretch).flatten().take_while(|_| !run.is_abandoned.load(Relaxed)) {
        let entry = &run.fleet.entries[index];
        batch.extend(run.finish(index, || entry.setup.inspector.collect_offline(&entry.target())));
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

/// A batch is what a thread's workers finished while this task waited for its turn.
async fn deliver_in_batches<T, F>(run: Arc<Run<T, F>>, mut finished: mpsc::Receiver<T>)
where
    T: Send + 'static,
    F: Fn(usize, Inspection) -> T + Send + Sync + 'static,
{
    let mut batch = Vec::new();
    while finished.recv_many(&mut batch, REMOTE_BATCH_SIZE).await > 0 {
        if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) =
            run.results.try_send(std::mem::take(&mut batch))
        {
            let run = run.clone();
            let _ = spawn_blocking(move || run.deliver(batch)).await;
        }
    }
}

async fn work_remotely<T, F>(
    run: Arc<Run<T, F>>,
    lanes: Arc<Mutex<vec::IntoIter<Queue>>>,
    judges: Handle,
    outbox: mpsc::Sender<T>,
) where
    T: Send + 'static,
    F: Fn(usize, Inspection) -> T + Send + Sync + 'static,
{
    while let Some(queue) = run.take_from(&lanes) {
        let mut open_route: Option<Route> = None;
        while let Some(index) = run.take_from(&queue) {
            let entry = &run.fleet.entries[index];
            let (target, inspector) =
                (entry.target(), &Inspector { key_cache: Some(run.keys.clone()), ..entry.setup.inspector.clone() });
            open_route = open_route
                .filter(|route| route.serves(&target))
                .or_else(|| Route::to(inspector.network.clone(), &target));
            let Some(route) = &open_route else { continue };
            let collected = collect_on(route, inspector, &target).await;

            if is_light(&collected.capture) {
                if let Some(result) = run.finish(index, || collected) {
                    let _ = outbox.send(result).await;
                }
            } else {
                let run = run.clone();
                let _ =
                    judges.spawn_blocking(move || run.deliver(Vec::from_iter(run.finish(index, || collected)))).await;
            }
        }
    }
}

/// Whether judging is too quick to delay the other retrievals on this thread.
fn is_light(capture: &Capture) -> bool {
    let fetched = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let keys: usize = fetched.chain(&capture.supplied_keys).map(|set| set.count()).sum();
    keys <= 4 && capture.card.as_ref().map_or(0, |card| card.bytes.len()) <= 16 * 1024
}
