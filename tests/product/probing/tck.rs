//! Makes `docs/tck.md`, and holds the checks' citations to it.

use crate::generated::is_current;
use a2a_evidence_core::rules::{Catalogue, live};
use std::collections::BTreeSet;

/// Requirements, their subject, the rules that check them, and what those cannot see.
type Row = (&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const MUSTS: &[Row] = &[
    ("CORE-SEND-001", "A send's result", "probe-send", ""),
    ("CORE-SEND-002 CORE-CANCEL-002 STREAM-SUB-003", "Requests on an ended task", "probe-ended-task", ""),
    ("CORE-SEND-003", "A foreign media type", "probe-send-media-type", ""),
    ("CORE-STREAM-001 CORE-STREAM-002 CORE-STREAM-003", "A streamed send", "probe-stream-order probe-stream-termination", ""),
    ("CORE-GET-001", "Reading a task", "probe-get-task", ""),
    ("CORE-GET-002", "Reading an unknown task", "probe-unknown-task", ""),
    ("CORE-LIST-001 AUTH-SCOPE-002", "Other callers' tasks", "", "It takes a second valid identity, and the agent's own rules of who may see what."),
    ("CORE-LIST-002 CORE-LIST-003 CORE-LIST-005", "Pages, their order and their artifacts", "probe-list-pages", ""),
    ("CORE-LIST-004", "The last page", "probe-list-tasks probe-reply-conforms", ""),
    ("CORE-CANCEL-001", "Cancelling", "probe-cancel", ""),
    ("CORE-CANCEL-003", "Cancelling an unknown task", "probe-cancel-unknown", ""),
    ("CORE-EXECUTION-MODE-001", "A blocking send", "probe-send-blocking", ""),
    ("CORE-EXECUTION-MODE-002", "A send that does not block", "probe-send-immediate", ""),
    ("CORE-ERR-001", "Fitting errors", "probe-unknown-method probe-error-shape", ""),
    ("CORE-ERR-002", "Checking input", "probe-malformed-request", "One malformed request stands for all parameters."),
    ("CORE-CAP-001", "Undeclared push notifications", "probe-push-refused", ""),
    ("CORE-CAP-002", "Undeclared streaming", "probe-streaming-refused", ""),
    ("CORE-CAP-003", "An undeclared extended card", "probe-extended-card-refused", ""),
    ("CORE-CAP-004", "A required extension", "probe-extension-required", ""),
    ("CORE-MULTI-001a CORE-MULTI-002a", "Who chooses the context", "probe-context", ""),
    ("CORE-MULTI-003", "Task IDs", "probe-task-ids", ""),
    ("CORE-MULTI-004", "Continuing an unknown task", "probe-continue-unknown", ""),
    ("CORE-MULTI-005", "The context of a continued task", "probe-context", "It shows only if the agent asks for more input."),
    ("CORE-MULTI-006", "A task in the wrong context", "probe-context-mismatch", ""),
    ("CORE-HIST-002", "The length of a history", "probe-history-length", ""),
    ("DM-TASK-001 DM-TASK-002 DM-STATUS-001 DM-MSG-002 DM-PART-001", "Tasks, states, roles and parts", "probe-reply-readable", ""),
    ("DM-MSG-001 DM-ART-001 DM-SERIAL-004", "Required fields", "probe-reply-conforms probe-reply-readable", ""),
    ("DM-SERIAL-001 DM-SERIAL-002 DM-SERIAL-003", "How names, enumerations and times are written", "probe-reply-conforms", ""),
    ("STREAM-ORDER-001", "The order of events", "probe-stream-order", "Only the agent knows in which order it made its updates."),
    ("STREAM-ORDER-002 STREAM-ORDER-003 STREAM-ORDER-004 STREAM-SUB-002", "Several subscribers, and their end", "probe-subscribers", ""),
    ("STREAM-SUB-001", "A subscription's first event", "probe-subscribe", ""),
    ("STREAM-SUB-004", "Subscribing to an unknown task", "probe-streaming-present", ""),
    ("PUSH-CREATE-001", "Creating a push configuration", "probe-push-create", ""),
    ("PUSH-CREATE-002 PUSH-GET-001", "Keeping and reading it", "probe-push-get", ""),
    ("PUSH-GET-002", "Reading an unknown one", "probe-push-present probe-push-delete", ""),
    ("PUSH-LIST-001", "Listing them", "probe-push-list", ""),
    ("PUSH-DEL-001 PUSH-DEL-002", "Deleting one, twice", "probe-push-delete", ""),
    ("PUSH-DELIVER-001", "A notification's credentials", "probe-push-authentication", ""),
    ("PUSH-DELIVER-002 PUSH-DELIVER-003", "Its arrival and form", "probe-push-delivery", ""),
    ("CARD-DISC-001 CARD-STRUCT-001", "A card with the required fields", "field-missing field-type", ""),
    ("CARD-PROTO-001 CARD-PROTO-002", "True interfaces", "probe-reachable probe-speaks-a2a", ""),
    ("CARD-EXT-001", "Who gets the extended card", "probe-extended-card-protected", ""),
    ("CARD-EXT-002", "A declared extended card that is missing", "probe-extended-card-present", "A missing card fails, whichever error tells of it."),
    ("CARD-SIGN-001 CARD-SIGN-002 CARD-SIGN-003", "The signed bytes and the header", "signature-invalid signature-not-accepted", ""),
    ("CARD-SIGN-004", "Expired and revoked keys", "key-unavailable", ""),
    ("AUTH-TLS-001 GRPC-SVC-003", "TLS", "endpoint-plain-http probe-reachable", ""),
    ("AUTH-SERVER-002 AUTH-SCOPE-001", "A guard on every operation", "probe-auth-enforced probe-auth-verified", ""),
    ("AUTH-SCOPE-003", "Hiding which tasks exist", "probe-auth-hides-tasks", ""),
    ("AUTH-INTASK-001 AUTH-INTASK-002 AUTH-INTASK-003 AUTH-INTASK-004", "Authorization inside a task", "", "No message makes an arbitrary agent need it, and its details may be agreed elsewhere."),
    ("VER-CLIENT-001", "The version header of a request", "", "It binds clients, not agents."),
    ("VER-CLIENT-002", "Patch versions", "probe-version-patch", ""),
    ("VER-SERVER-001", "Answers in the version asked for", "probe-speaks-a2a probe-reply-readable", ""),
    ("VER-SERVER-002 JSONRPC-SVC-002 GRPC-META-001 HTTP_JSON-SVC-002", "An unknown version, named in a header", "probe-version-negotiation", ""),
    ("VER-SERVER-003", "No version", "probe-version-default", ""),
    ("BIND-EQUIV-001 BIND-EQUIV-002", "Interfaces that agree; each gets every check", "probe-same-task", ""),
    ("BIND-EQUIV-003 JSONRPC-ERR-002 JSONRPC-SSE-002 GRPC-ERR-002 HTTP_JSON-STATUS-001", "Each error's code", "probe-error-status", ""),
    ("BIND-EQUIV-004", "The same credentials everywhere", "probe-credentials-accepted", ""),
    ("BIND-FIELD-001", "No undeclared interface", "", "To find one would take a scan of the host."),
    ("JSONRPC-FMT-001 JSONRPC-SVC-001 GRPC-SVC-001 GRPC-SVC-002", "Envelopes, method names and the service", "probe-speaks-a2a", ""),
    ("HTTP_JSON-URL-001 HTTP_JSON-URL-002 HTTP_JSON-QP-001", "Routes, verbs and query names", "probe-speaks-a2a probe-history-length probe-list-pages", ""),
    ("JSONRPC-FMT-002 HTTP_JSON-SVC-001", "Media types", "probe-content-type", ""),
    ("JSONRPC-ERR-001 GRPC-ERR-001 HTTP_JSON-ERR-001 HTTP_JSON-ERR-002", "The form of an error", "probe-error-shape", ""),
    ("JSONRPC-ERR-003", "`ErrorInfo` over JSON-RPC", "probe-error-info", ""),
    ("JSONRPC-SSE-001 GRPC-ERR-003 HTTP_JSON-SSE-001", "How events are carried", "probe-stream-order", ""),
];

fn count(has_rules: bool, has_limit: bool) -> usize {
    let rows =
        MUSTS.iter().filter(|(_, _, rules, limit)| (!rules.is_empty(), !limit.is_empty()) == (has_rules, has_limit));
    rows.map(|(ids, ..)| ids.split(' ').count()).sum()
}

#[test]
fn every_must_is_listed_once_with_rules_that_exist() {
    let ids = Vec::from_iter(MUSTS.iter().flat_map(|(ids, ..)| ids.split(' ')));
    assert_eq!([ids.len(), BTreeSet::from_iter(&ids).len()], [114, 114]);
    for id in MUSTS.iter().flat_map(|(_, _, rules, _)| rules.split_whitespace()) {
        assert!(Catalogue::default().find(id).is_some(), "{id}");
    }
}

#[test]
fn each_check_cites_a_must_that_lists_it() {
    for (check, cited) in live::checks().filter_map(|rule| Some((rule.id, rule.live_check()?.tck?))) {
        let has = |list: &str, word| list.split(' ').any(|other| other == word);
        assert!(MUSTS.iter().any(|(ids, _, rules, _)| has(ids, cited) && has(rules, check)), "{check} cites {cited}");
    }
}

#[test]
fn generated_page() {
    let (whole, partly, unseen) = (count(true, false), count(true, true), count(false, true));
    let mut page = format!(
        "# The TCK's requirements\n\n<!-- Generated from tests/product/probing/tck.rs. -->\n\n\
        [a2a-tck](https://github.com/a2aproject/a2a-tck), on its branch `1.0-dev`, lists 114 MUSTs. The IDs below are its own.\n\
        `probe --send --listen` checks {whole} of them, and {partly} more in part. The other {unseen} cannot be seen from outside.\n\n\
        The agent needs no scripted replies. A check that the agent gives no occasion for is skipped, and the report says why.\n\
        [Probing](probing.md#beside-the-tck) compares the two tools' results.\n\n\
        | Requirement | Subject | Checked by | What is not seen |\n|---|---|---|---|\n"
    );
    for (ids, subject, rules, limit) in MUSTS {
        let links = Vec::from_iter(rules.split_whitespace().map(|id| format!("[`{id}`](rules.md#{id})"))).join(", ");
        page += &format!("| {} | {subject} | {links} | {limit} |\n", ids.replace(' ', ", "));
    }
    is_current("docs/tck.md", &page);
}
