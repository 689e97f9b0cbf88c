//! A response's body: all of it, decompressed, and never past a limit.

use crate::explain;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::text::quote;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use std::io::Read;

pub const ACCEPTED_CODINGS: &str = "gzip, br, deflate";

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Brotli,
    Deflate,
}

/// `room` is awaited before more than a small reply is held.
pub async fn read_body(
    mut response: Response,
    limit: usize,
    room: impl Future<Output = ()>,
) -> Result<Vec<u8>, Failure> {
    let mut room = std::pin::pin!(futures_util::future::maybe_done(room));
    let coding = coding_of(&response)?;
    // What does not compress grows a little.
    let most_sent = if coding.is_some() { limit + limit / 16 } else { limit };
    if response.content_length().is_some_and(|length| length > most_sent as u64) {
        return Err(explain::too_large(limit));
    }
    let broke_off = |_| Failure::new(Reason::Connection, "The response broke off.");
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
        if bytes.len() + chunk.len() > most_sent {
            return Err(explain::too_large(limit));
        }
        if bytes.len() + chunk.len() > limits::SMALL_REPLY_BYTES {
            room.as_mut().await;
        }
        bytes.extend_from_slice(&chunk);
    }
    let Some(coding) = coding.filter(|_| !bytes.is_empty()) else { return Ok(bytes) };
    match decompress(&bytes, coding, limit.min(limits::SMALL_REPLY_BYTES)) {
        Err(failure) if failure.reason == Reason::TooLarge => room.await,
        small => return small,
    }
    decompress(&bytes, coding, limit)
}

fn coding_of(response: &Response) -> Result<Option<Coding>, Failure> {
    let values = response.headers().get_all(CONTENT_ENCODING).iter();
    let header =
        values.map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase()).collect::<Vec<_>>().join(", ");
    // Clients ignore what is no coding at all, such as a charset.
    let is_coding = |name: &&str| ["gzip", "br", "deflate", "zstd", "compress"].contains(name);
    let codings: Vec<&str> =
        header.split(',').map(|name| name.trim().trim_start_matches("x-")).filter(is_coding).collect();
    match codings[..] {
        [] => Ok(None),
        ["gzip"] => Ok(Some(Coding::Gzip)),
        ["br"] => Ok(Some(Coding::Brotli)),
        ["deflate"] => Ok(Some(Coding::Deflate)),
        _ => Err(Failure::new(
            Reason::WrongDocument,
            format!("The content encoding {} is not supported.", quote(&header)),
        )),
    }
}

/// Every member of a gzip body is read, and nothing may follow: other clients would see it.
fn decompress(mut input: &[u8], coding: Coding, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let mut read = |decoder: &mut dyn Read| {
        decoder.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        // The Brotli decoder tells of bytes past its end only when it is asked again.
        decoder.read(&mut [0])
    };
    let result = match coding {
        Coding::Gzip => read(&mut MultiGzDecoder::new(&mut input)),
        Coding::Brotli => read(&mut brotli_decompressor::Decompressor::new(&mut input, 4096)),
        Coding::Deflate => read(&mut ZlibDecoder::new(&mut input)),
    };
    if bytes.len() > limit {
        Err(explain::too_large(limit))
    } else if result.is_err() || !input.is_empty() {
        Err(Failure::new(Reason::WrongDocument, "The response's compression is damaged, or other bytes follow it."))
    } else {
        Ok(bytes)
    }
}
