//! What a report says of the card and of its signatures.

use crate::address;
use crate::card::Card;
use crate::card::endpoints::Endpoint;
use crate::clients::{Reception, receptions};
use crate::digest::sha256_hex;
use crate::json::Json;
use crate::masked::MaskedCard;
use crate::policy::Policy;
use crate::report::{
    CardSummary, ClientReport, DiagnosticReport, EndpointSummary, PolicySummary, SignatureReport, SignatureSummary,
};
use crate::rules::Terms;
use crate::signature::{Assessment, Outcome};

const LISTED_ENDPOINTS: usize = 16;

/// `root` is absent when the bytes are not strict JSON.
pub fn card(bytes: &[u8], root: Option<&Json>, endpoints: &[Endpoint], masked: &MaskedCard) -> CardSummary {
    let shown = |object: Option<&Json>, name| Some(masked.abridge(object?.get_str(name)?, 200));
    CardSummary {
        sha256: sha256_hex(bytes),
        canonical_sha256: root.map(Json::jcs_sha256),
        shape: root.and_then(Card::read).map(|card| card.shape),
        name: shown(root, "name"),
        version: shown(root, "version"),
        provider: shown(root.and_then(|root| root.get("provider")), "organization"),
        endpoints: distinct_endpoints(endpoints, masked),
    }
}

fn distinct_endpoints(endpoints: &[Endpoint], masked: &MaskedCard) -> Vec<EndpointSummary> {
    let mut summaries = Vec::new();
    for endpoint in endpoints {
        let web_url = endpoint.url().ok().filter(address::is_web);
        let url = masked.abridge(web_url.as_ref().map_or(endpoint.address, |url| url.as_str()), 300);
        let summary = EndpointSummary { url, tenant: endpoint.tenant.map(|tenant| masked.abridge(tenant, 100)) };
        if summaries.len() == LISTED_ENDPOINTS {
            break;
        } else if !summaries.contains(&summary) {
            summaries.push(summary);
        }
    }
    summaries
}

pub fn signatures(assessment: &Assessment, masked: &MaskedCard) -> SignatureSummary {
    let signatures = assessment.signatures.iter().enumerate().map(|(index, checked)| SignatureReport {
        index,
        verdict: checked.outcome.verdict(),
        code: Some(checked.outcome.code()),
        reason: masked.scrub(checked.outcome.reason()),
        alg: checked.header.alg.as_deref().map(|alg| masked.abridge(alg, 200)),
        kid: checked.header.kid.as_deref().map(|kid| masked.abridge(kid, 200)),
        profile: match &checked.outcome {
            Outcome::Verified(proof) => proof.profile(),
            _ => assessment.expected,
        },
        key: checked.outcome.key().cloned(),
        diagnostic: match &checked.outcome {
            Outcome::OtherPayload { diagnostic, .. } => Some(DiagnosticReport {
                profile: diagnostic.profile,
                differences: masked.pointers(&diagnostic.differences),
                uncovered: masked.pointers(&diagnostic.uncovered),
            }),
            _ => None,
        },
    });
    SignatureSummary { verdict: assessment.verdict(), signatures: signatures.collect() }
}

pub fn clients<'a>(card: Card<'a>, signatures: &Assessment<'a>, masked: &MaskedCard) -> Vec<ClientReport> {
    let report = |Reception { client, card, signature, blamed }| ClientReport {
        client,
        card,
        signature,
        pointers: blamed.into_iter().map(|place| masked.pointer(place)).collect(),
    };
    receptions(card, signatures).map(report).into()
}

pub fn policy(policy: &Policy, terms: Terms) -> PolicySummary {
    let settings = policy.settings();
    PolicySummary {
        name: policy.reported_name().to_owned(),
        version: policy.version.clone(),
        sha256: policy.sha256().to_owned(),
        fail_on: settings.fail_on,
        require_signature: terms.demand.is_some(),
        inactive_rules: policy.inactive_rules(terms),
    }
}
