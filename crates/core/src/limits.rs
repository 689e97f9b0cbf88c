//! Every budget, with its reason.

use std::time::Duration;

/// A card or key set, after decompression. The largest real card seen is 34 KB.
pub const DOCUMENT_BYTES: usize = 512 * 1024;

/// Each signature can cost a retrieval and five verifications. Rotation needs two.
pub const SIGNATURES: usize = 8;

/// Keys in one set. All of them may share a `kid`, and each is then tried.
pub const KEYS: usize = 32;

/// Open arrays and objects. Keeps every recursive walk far from the end of the stack.
pub const JSON_DEPTH: usize = 64;

/// Redirects in one retrieval.
pub const REDIRECTS: usize = 5;

/// One retrieval, with DNS, TLS, redirects and body.
pub const RETRIEVAL_TIME: Duration = Duration::from_secs(8);

/// What a user may set in its place, and how many further tries.
pub const TIMEOUT_SECONDS: std::ops::RangeInclusive<f64> = 0.001..=3600.0;
pub const RETRIES: u32 = 100;

/// One inspection: room for a slow card, a slow key set and a few quick misses.
pub fn inspection_time(retrieval_time: Duration) -> Duration {
    retrieval_time * 5 / 2
}

/// Interfaces that one probe calls. Three bindings in two versions need six.
pub const INTERFACES: usize = 16;

/// Interfaces that a probe lists, called or not.
pub const LISTED_INTERFACES: usize = 64;

/// The longest `Retry-After` that a probe waits out. Most rate limits count by the minute.
pub const RETRY_PAUSE: Duration = Duration::from_secs(60);

/// An agent's answer to one call, or all events of one stream. Artifacts may hold files.
pub const REPLY_BYTES: usize = 8 * 1024 * 1024;

/// A reply that any number of interfaces may hold at once. Those with larger ones take turns.
pub const SMALL_REPLY_BYTES: usize = 256 * 1024;

/// One gRPC message, as in gRPC's own clients.
pub const GRPC_MESSAGE_BYTES: usize = 4 * 1024 * 1024;

/// JSON values in one reply or event, or fields in one gRPC message. Each can take 600 bytes of memory for 5 of text.
pub const REPLY_VALUES: usize = 100_000;

/// Events in one stream. An agent may send one for every word.
pub const STREAM_EVENTS: usize = 10_000;

/// A small card can break one rule a million times. The rest are counted in one finding.
pub const FINDINGS_PER_RULE: usize = 10_000;

/// The text of a report's findings. Past it, each rule lists only a few more, and counts the rest.
pub const FINDING_BYTES: usize = 6 * 1024 * 1024;

/// The text of a comparison's changes of one class. The rest are counted in one change.
pub const CHANGE_BYTES: usize = 3 * 1024 * 1024;

/// The pointers in one list of a signature's diagnostic.
pub const POINTER_LIST_BYTES: usize = 128 * 1024;

/// A longer pointer is cut back to an ancestor. Otherwise one huge member name would be
/// copied into every finding below it.
pub const POINTER_BYTES: usize = 512;

/// A bundle or attestation. Its report may hold tens of thousands of findings.
pub const EVIDENCE_BYTES: usize = 256 * 1024 * 1024;

/// A bundle without its report: some thirty documents, and a policy with its pinned keys.
pub const BUNDLE_EVIDENCE_BYTES: usize = 48 * 1024 * 1024;

/// JSON values in that part.
pub const BUNDLE_VALUES: usize = 300_000;

/// A bundle's account of the requests and the probe, which a report repeats.
pub const BUNDLE_ACCOUNT_BYTES: usize = 2 * 1024 * 1024;

/// A target's name in a bundle. SARIF repeats it in every result.
pub const TARGET_BYTES: usize = 16 * 1024;

/// A targets file: room for several million URLs.
pub const TARGETS_BYTES: usize = 512 * 1024 * 1024;

/// A policy, certificate or private key file.
pub const SETTINGS_BYTES: usize = 4 * 1024 * 1024;

/// A request to the service: two cards and a key set, escaped as JSON strings.
pub const REQUEST_BYTES: usize = 4 * 1024 * 1024;

/// All large request bodies that the service holds at one time.
pub const BUFFERED_REQUEST_BYTES: usize = 32 * 1024 * 1024;

/// All large answers that wait for their readers.
pub const BUFFERED_ANSWER_BYTES: usize = 48 * 1024 * 1024;

/// The cards that are being judged for visitors at one time. Their trees can be a hundred times as large.
pub const JUDGED_BYTES: usize = 2 * DOCUMENT_BYTES;

/// The oldest report that a resumed run reuses.
pub const REUSE_AGE: Duration = Duration::from_secs(24 * 3600);

/// For a request's header, and again for its body. Also how long an idle connection stays open.
pub const REQUEST_TIME: Duration = Duration::from_secs(10);

/// Open connections to the service.
pub const CONNECTIONS: usize = 1024;

/// Of those, from one client. A browser opens six.
pub const CONNECTIONS_PER_CLIENT: usize = 64;

/// A message or stream in the console.
pub const CONSOLE_TIME: Duration = Duration::from_secs(300);

/// Lines of a card that a page shows.
pub const LISTED_LINES: usize = 5000;

/// Of a policy's own. With the next two, this bounds the time that a hostile card can make them take.
pub const CUSTOM_RULES: usize = 100;
pub const EXPRESSION_BYTES: usize = 4096;
/// For one rule on one reading of a card. A step is a value, or 16 bytes of text, that is looked at.
pub const EXPRESSION_STEPS: usize = 1_000_000;
/// In a card with its defaults filled in. Real cards have a few hundred.
pub const EXPRESSION_VALUES: usize = 150_000;

/// 10,000 usual cards take a fifth of this.
pub const LOCK_BYTES: usize = 256 * 1024 * 1024;

/// One catalog document, which may hold its cards inline.
pub const CATALOG_BYTES: usize = 8 * 1024 * 1024;
/// These three are for a catalog with all that is nested in it.
pub const CATALOG_DEPTH: usize = 4;
pub const CATALOGS: usize = 32;
pub const CATALOG_CARDS: usize = 10_000;

/// For a command that signs, which may wait for a PIN or a touch.
pub const SIGNER_TIME: Duration = Duration::from_secs(60);
/// What is read of its output. The longest signature has 1 KiB.
pub const SIGNER_OUTPUT_BYTES: u64 = 16 * 1024;
