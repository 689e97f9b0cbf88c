//! The memory that visitors' work and unread answers may take.

use crate::refusal::{Refusal, Result};
use a2a_evidence_core::inspection::Collected;
use a2a_evidence_core::limits;
use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};

/// Of an answer. It needs no share of the room, so large ones cannot hold up usual ones.
const FREE_BYTES: usize = 64 * 1024;

/// Nearly all real cards are smaller. A larger one can fill a report.
const SMALL_CARD_BYTES: usize = 6 * 1024;

static WORK_ROOM: Semaphore = Semaphore::const_new(limits::JUDGED_BYTES);
static ANSWER_ROOM: Semaphore = Semaphore::const_new(limits::BUFFERED_ANSWER_BYTES);

/// An allocator keeps much of what a thread has freed, so large work stays on two threads.
static LARGE_WORK: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread().max_blocking_threads(2).build().expect("a runtime without drivers builds")
});

pub fn size_of_cards(collected: &Collected) -> usize {
    collected.capture.cards().map(Vec::len).sum()
}

/// Runs work on `bytes` of cards off the serving thread, once there is room for it.
pub async fn work_on<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if bytes <= SMALL_CARD_BYTES {
        return crate::off_thread(work).await;
    }
    let share = bytes.clamp(limits::JUDGED_BYTES / 2, limits::JUDGED_BYTES);
    let room = WORK_ROOM.acquire_many(share as u32).await;
    let task = LARGE_WORK.spawn_blocking(move || {
        let _room = room;
        work()
    });
    task.await.map_err(Refusal::internal)
}

struct Held {
    bytes: Bytes,
    _room: SemaphorePermit<'static>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Makes a large answer keep its share of the room until it has been read.
pub async fn hold(answer: Response) -> Result<Response> {
    let size = answer.body().size_hint().exact().unwrap_or_default() as usize;
    if size <= FREE_BYTES {
        return Ok(answer);
    }
    let room = ANSWER_ROOM.try_acquire_many(size.min(limits::BUFFERED_ANSWER_BYTES) as u32);
    let room =
        room.map_err(|_| Refusal::busy("The service is busy with other large answers.", Duration::from_secs(5)))?;
    let (head, body) = answer.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(Refusal::internal)?;
    Ok(Response::from_parts(head, Body::from(Bytes::from_owner(Held { bytes, _room: room }))))
}
