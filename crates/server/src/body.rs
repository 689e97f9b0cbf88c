//! Reads a request's body, within the limits on size, time and memory.

use crate::refusal::{Refusal, Result};
use a2a_evidence_core::limits;
use axum::body::Body;
use axum::http::StatusCode;
use futures_util::StreamExt;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};

/// Of each body. It needs no share of the room, so large bodies that stall cannot block usual ones.
const FREE_BYTES: usize = 32 * 1024;

static BODY_ROOM: Semaphore = Semaphore::const_new(limits::BUFFERED_REQUEST_BYTES);

/// The bytes, with their share of the room.
type Held = (Vec<u8>, Option<SemaphorePermit<'static>>);

pub async fn read(body: Body) -> Result<Held> {
    let too_slow = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The request's body took too long.");
    tokio::time::timeout(limits::REQUEST_TIME, buffer(body)).await.map_err(too_slow)?
}

/// Reads the whole body even when it is refused, since closing on unread bytes would reset the
/// connection and lose the answer.
async fn buffer(body: Body) -> Result<Held> {
    let (mut chunks, mut size) = (body.into_data_stream(), 0);
    let mut held = Ok((Vec::new(), None::<SemaphorePermit>));
    while size <= 8 * limits::REQUEST_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|_| Refusal::bad("The request's body broke off."))?;
        size += chunk.len();
        if size > limits::REQUEST_BYTES {
            let message = format!("A request may have {} MiB.", limits::REQUEST_BYTES >> 20);
            held = Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        } else if let Ok((bytes, room)) = &mut held {
            bytes.extend_from_slice(&chunk);
            match (BODY_ROOM.try_acquire_many(chunk.len().min(size.saturating_sub(FREE_BYTES)) as u32), room.as_mut()) {
                (Ok(more), Some(room)) => room.merge(more),
                (Ok(more), None) => *room = Some(more),
                (Err(_), _) => held = Err(Refusal::busy("The service is busy with other requests.", Duration::ZERO)),
            }
        }
    }
    held
}
