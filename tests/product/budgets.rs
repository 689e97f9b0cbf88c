//! Sizes, times, redirects and retries.

use crate::support::*;
use std::io::Write;
use std::time::Duration;

const LIMIT: usize = 512 * 1024;

fn padded_card(size: usize) -> Vec<u8> {
    let mut bytes = card().to_string().into_bytes();
    bytes.resize(size, b' ');
    bytes
}

fn served(reply: Reply, flags: &str) -> Outcome {
    let server = Server::https();
    scan(server.reply(CARD_PATH, reply).url("")).flags(flags).trusting().json()
}

#[test]
fn size_stops_just_past_the_limit() {
    served(Reply::body("application/json", padded_card(LIMIT)), "").exits(0);
    served(Reply::body("application/json", padded_card(LIMIT + 1)), "").ends_incomplete("too_large");
    served(Reply::body("application/json", "").endless(), "").ends_incomplete("too_large");
    scan("-").stdin(padded_card(LIMIT)).json().exits(0);
    scan("-").stdin(padded_card(LIMIT + 1)).json().ends_incomplete("too_large").says("512 KiB");
}

#[test]
fn all_of_a_compressed_body_is_read() {
    let compress = |coding: &str, bytes: &[u8]| {
        let (mut body, level) = (Vec::new(), flate2::Compression::fast());
        match coding {
            "gzip" => flate2::write::GzEncoder::new(&mut body, level).write_all(bytes),
            "deflate" => flate2::write::ZlibEncoder::new(&mut body, level).write_all(bytes),
            _ => brotli::CompressorWriter::new(&mut body, 4096, 1, 22).write_all(bytes),
        }
        .unwrap();
        body
    };
    let run = |coding, parts: &[&[u8]]| {
        served(Reply::body("application/json", parts.concat()).header("Content-Encoding", coding), "")
    };
    let text = card().to_string().into_bytes();
    run("gzip", &[&compress("gzip", &text[..50]), &compress("gzip", &text[50..])]).exits(0);
    run("X-GZIP", &[&compress("gzip", &text)]).exits(0);
    run("gzip", &[&compress("gzip", &text), &compress("gzip", b"{}")]).exits(1).finds("json-invalid", "critical");
    for coding in ["gzip", "deflate", "br"] {
        let whole = compress(coding, &text);
        run(coding, &[&whole]).exits(0);
        run(coding, &[&whole, b"more"]).ends_incomplete("wrong_document");
        run(coding, &[&whole[..whole.len() - 2]]).ends_incomplete("wrong_document");
    }
}

#[test]
fn a_report_stays_small_however_costly_its_findings_are() {
    let members: serde_json::Map<_, _> =
        (0..9000).map(|number| (format!("\u{7f}{number}"), json!("\u{7f}".repeat(40)))).collect();
    let outcome =
        scan("-").stdin(card_with(json!({"~".repeat(240): members})).to_string()).json().says("more findings");
    assert!(outcome.stdout.len() < 12 << 20);
}

#[test]
fn size_counts_after_decompression() {
    let compressed = |coding: &str, size| {
        let mut body = Vec::new();
        let mut encoder: Box<dyn Write> = match coding {
            "gzip" => Box::new(flate2::write::GzEncoder::new(&mut body, flate2::Compression::fast())),
            _ => Box::new(brotli::CompressorWriter::new(&mut body, 4096, 1, 22)),
        };
        encoder.write_all(&padded_card(size)).unwrap();
        drop(encoder);
        Reply::body("application/json", body).header("Content-Encoding", coding)
    };
    for coding in ["gzip", "br"] {
        let outcome = served(compressed(coding, LIMIT), "").exits(0);
        assert_eq!(outcome.report["card"]["sha256"], a2a_evidence_core::digest::sha256_hex(&padded_card(LIMIT)));
        served(compressed(coding, 8 * LIMIT), "").ends_incomplete("too_large");
    }
    served(Reply::body("application/json", "(binary)").header("Content-Encoding", "zstd"), "")
        .ends_incomplete("wrong_document");
}

#[test]
fn an_oversized_key_set_is_unavailable() {
    let server = signed_origin(&Signer::es256());
    server.reply(KEYS_PATH, Reply::body("application/json", "").endless());
    scan(server.url("")).flags("--require-signature").trusting().json().exits(1).has_verdict("key_unavailable");
}

#[test]
fn depth_stops_just_past_the_limit() {
    let nested = |depth: usize| {
        card().to_string().replacen('{', &format!("{{\"x\":{}{},", "[".repeat(depth - 1), "]".repeat(depth - 1)), 1)
    };
    scan("-").stdin(nested(64)).json().exits(0);
    scan("-").stdin(nested(65)).json().ends_incomplete("too_deep");
    scan("-").stdin(nested(100_000)).json().ends_incomplete("too_deep");
}

#[test]
fn five_redirects_are_followed_and_six_are_not() {
    let server = Server::https();
    server.serve("/0.json", &card());
    for hop in 1..=6 {
        server.reply(&format!("/{hop}.json"), Reply::redirect(&format!("/{}.json", hop - 1)));
    }
    assert_eq!(
        scan(server.url("/5.json")).trusting().json().exits(0).report["source"]["finalUrl"],
        server.url("/0.json")
    );
    scan(server.url("/6.json")).trusting().json().ends_incomplete("redirect_refused");
}

#[test]
fn a_silent_or_dripping_server_times_out() {
    served(Reply::never(), "--timeout 0.5").ends_incomplete("timeout");
    served(Reply::json(&card()).dripping(), "--timeout 0.5").ends_incomplete("timeout");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    scan(silent.local_addr().unwrap().to_string()).flags("--timeout 0.5").json().ends_incomplete("timeout");
}

#[test]
fn a_retrieval_has_eight_seconds_by_default() {
    served(Reply::never(), "").ends_incomplete("timeout").says("retrieval timed out after 8 s");
}

#[test]
fn redirects_share_one_deadline() {
    served(Reply::redirect(CARD_PATH).after(Duration::from_millis(400)), "--timeout 1").ends_incomplete("timeout");
}

#[test]
fn an_inspection_has_its_own_deadline() {
    let server = Server::https();
    for path in
        ["/a", "/a/.well-known/agent-card.json", "/a/.well-known/agent.json", CARD_PATH, "/.well-known/agent.json"]
    {
        server.reply(path, Reply::status(404).after(Duration::from_millis(1100)));
    }
    scan(server.url("/a"))
        .flags("--timeout 2")
        .trusting()
        .json()
        .ends_incomplete("timeout")
        .says("inspection timed out after 5 s");
}

#[test]
fn a_broken_connection_is_incomplete_not_a_broken_card() {
    served(Reply::json(&card()).cut_short(), "").ends_incomplete("connection");
    scan("https://127.0.0.1:1").json().ends_incomplete("connection").says("refused");
}

#[test]
fn only_transient_faults_are_retried_and_only_on_request() {
    let tries = |replies: &[Reply], flags| {
        let server = Server::https();
        server.reply_in_turn("/card.json", [replies, &[Reply::json(&card())]].concat());
        (scan(server.url("/card.json")).flags(flags).trusting().json().code, server.paths().len())
    };
    assert_eq!(tries(&[Reply::status(503)], ""), (3, 1));
    assert_eq!(tries(&[Reply::status(503), Reply::status(429).header("Retry-After", "0")], "--retries 2"), (0, 3));
    assert_eq!(tries(&[Reply::status(503), Reply::status(503)], "--retries 1"), (3, 2));
    assert_eq!(tries(&[Reply::status(404)], "--retries 2"), (3, 1));
    assert_eq!(tries(&[Reply::status(429).header("Retry-After", "3600")], "--retries 2"), (3, 1));
}
