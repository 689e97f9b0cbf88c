//! What a report says of the card and of its signatures.

use super::source::Source;
use crate::address;
use crate::card::Card;
use crate::card::endpoints::Endpoint;
use crate::digest::sha256_hex;
use crate::json::Json;
use crate::report::{CardSummary, DiagnosticReport, EndpointSummary, SignatureReport, SignatureSummary};
use crate::signature::{Assessment, Outcome};

const LISTED_ENDPOINTS: usize = 16;

/// `root` is absent when the bytes are not strict JSON.
pub fn card(bytes: &[u8], root: Option<&Json>, endpoints: &[Endpoint], source: &Source) -> CardSummary {
    let shown = |object: Option<&Json>, name| Some(source.abridge(object?.get_str(name)?, 200));
    CardSummary {
        sha256: sha256_hex(bytes),
        canonical_sha256: root.map(|root| sha256_hex(&root.to_jcs())),
        shape: root.and_then(Card::read).map(|card| card.shape),
        name: shown(root, "name"),
        version: shown(root, "version"),
        provider: shown(root.and_then(|root| root.get("provider")), "organization"),
        endpoints: distinct_endpoints(endpoints, source),
    }
}

fn distinct_endpoints(endpoints: &[Endpoint], source: &Source) -> Vec<EndpointSummary> {
    let mut summaries = Vec::new();
    for endpoint in endpoints {
        let web_url = endpoint.url().ok().filter(address::is_web);
        let url = source.abridge(web_url.as_ref().map_or(endpoint.address, |url| url.as_str()), 300);
        let summary = EndpointSummary { url, tenant: endpoint.tenant.map(|tenant| source.abridge(tenant, 100)) };
        if summaries.len() == LISTED_ENDPOINTS {
            break;
        } else if !summaries.contains(&summary) {
            summaries.push(summary);
        }
    }
    summaries
}

pub fn signatures(assessment: &Assessment, source: &Source) -> SignatureSummary {
    let signatures = assessment.signatures.iter().enumerate().map(|(index, checked)| SignatureReport {
        index,
        verdict: checked.outcome.verdict(),
        code: Some(checked.outcome.code()),
        reason: source.scrub(checked.outcome.reason()),
        alg: checked.header.alg.as_deref().map(|alg| source.abridge(alg, 200)),
        kid: checked.header.kid.as_deref().map(|kid| source.abridge(kid, 200)),
        profile: match &checked.outcome {
            Outcome::Verified(proof) => proof.profile(),
            _ => assessment.expected,
        },
        key: checked.outcome.key().cloned(),
        diagnostic: match &checked.outcome {
            Outcome::OtherPayload { diagnostic, .. } => Some(DiagnosticReport {
                profile: diagnostic.profile,
                differences: source.pointers(&diagnostic.differences),
                uncovered: source.pointers(&diagnostic.uncovered),
            }),
            _ => None,
        },
    });
    SignatureSummary { verdict: assessment.verdict(), signatures: signatures.collect() }
}
