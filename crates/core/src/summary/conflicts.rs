//! Things that several cards claim, and that only one party should.

use crate::address::{self, OriginName};
use crate::report::{Report, Verdict};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use url::Url;

const MOST_CONFLICTS: usize = 1000;
const MOST_PARTIES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ConflictKind {
    /// One endpoint is claimed from different origins.
    Endpoint,
    /// One key signs for unrelated origins.
    Key,
    /// One name is used by different providers.
    Name,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Conflict {
    pub kind: ConflictKind,
    /// The endpoint, key thumbprint or name.
    pub subject: String,
    /// One target for each of the first ten parties.
    pub targets: Vec<String>,
}

pub struct Claim {
    kind: ConflictKind,
    subject: String,
    party: String,
}

pub fn claims(report: &Report) -> Vec<Claim> {
    let Some(card) = &report.card else { return Vec::new() };
    let url = report.source.final_url.as_ref().or(report.source.declared_url.as_ref());
    let mut claims = Vec::new();
    let fold = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let provider = card.provider.as_deref().map(fold).filter(|provider| !provider.is_empty()).or_else(|| url.map(site));
    if let Some((name, party)) = card.name.as_deref().map(fold).filter(|name| !name.is_empty()).zip(provider) {
        claims.push(Claim { kind: ConflictKind::Name, subject: name, party });
    }
    let Some(url) = url else { return claims };
    for endpoint in &card.endpoints {
        let tenant = endpoint.tenant.as_ref().map(|tenant| format!(" (tenant {tenant})")).unwrap_or_default();
        let subject = format!("{}{tenant}", endpoint.url.trim_end_matches('/'));
        claims.push(Claim { kind: ConflictKind::Endpoint, subject, party: OriginName::of(url).to_string() });
    }
    // Anyone can name a key; only a signature that holds shows who has it.
    let signatures = report.signature.iter().flat_map(|summary| &summary.signatures);
    let genuine =
        signatures.filter(|signature| signature.verdict == Verdict::Verified || signature.diagnostic.is_some());
    for key in genuine.filter_map(|signature| signature.key.as_ref()) {
        claims.push(Claim { kind: ConflictKind::Key, subject: key.thumbprint.clone(), party: site(url) });
    }
    claims
}

/// Origins are related when they share a registrable domain. An address has none.
fn site(url: &Url) -> String {
    let domain = url.domain().and_then(|_| psl::domain_str(address::host_name(url)));
    domain.map_or_else(|| OriginName::of(url).to_string(), str::to_owned)
}

/// Keeps two digests for each claim, and the name of the target that made it first.
#[derive(Default)]
pub struct Claims {
    hasher: RandomState,
    first: HashMap<u64, (u32, u32)>,
    targets: Vec<Box<str>>,
    contested: HashMap<u64, (Conflict, Vec<u32>)>,
}

impl Claims {
    pub fn add(&mut self, target: &str, claims: Vec<Claim>) {
        let own_index = self.targets.len();
        for Claim { kind, subject, party } in claims {
            let (key, party) = (self.hasher.hash_one((kind, &subject)), self.hasher.hash_one(party) as u32);
            let (first_party, first_target) = *self.first.entry(key).or_insert_with(|| {
                self.targets.resize_with(own_index + 1, || target.into());
                (party, own_index as u32)
            });
            if party == first_party || (self.contested.len() == MOST_CONFLICTS && !self.contested.contains_key(&key)) {
                continue;
            }
            let opened = || {
                (
                    Conflict { kind, subject, targets: vec![self.targets[first_target as usize].to_string()] },
                    vec![first_party],
                )
            };
            let (conflict, parties) = self.contested.entry(key).or_insert_with(opened);
            if parties.len() < MOST_PARTIES && !parties.contains(&party) {
                parties.push(party);
                conflict.targets.push(target.to_owned());
            }
        }
    }

    pub fn conflicts(self) -> Vec<Conflict> {
        let mut conflicts: Vec<Conflict> = self.contested.into_values().map(|(conflict, _)| conflict).collect();
        conflicts.iter_mut().for_each(|conflict| conflict.targets.sort());
        conflicts.sort_by(|a, b| (a.kind, &a.subject).cmp(&(b.kind, &b.subject)));
        conflicts
    }
}
