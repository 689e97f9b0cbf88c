//! The verdict on each signature. The only place where a `Verified` is made.

use super::header::{self, Jws};
use super::payload::signing_input;
use super::trust::Candidates;
use super::{Algorithm, Cause, Header, Payloads, PublicKey, Trust, slips};
use crate::card::Card;
use crate::json::{Json, NodeId};
use crate::limits;
use crate::report::{Code, KeyUsed, Profile, Verdict};
use crate::secrets::redact_url;
use crate::text::quote;
use std::cell::Cell;

const UNEXPLAINED: &str = "The card changed after signing, perhaps in a proxy, or the `kid` now names another key.";

/// Proof that an accepted key signed all of a card's meaning under an accepted profile.
#[derive(Debug)]
pub struct Verified {
    profile: Profile,
    key: KeyUsed,
}

impl Verified {
    pub fn profile(&self) -> Profile {
        self.profile
    }

    pub fn thumbprint(&self) -> &str {
        &self.key.thumbprint
    }
}

/// The signature is genuine, but over other bytes than the policy asks for, or too few.
#[derive(Debug)]
pub struct Diagnostic {
    pub profile: Profile,
    pub differences: Vec<NodeId>,
    pub uncovered: Vec<NodeId>,
}

#[derive(Debug)]
pub enum Outcome {
    Verified(Verified),
    Mismatch {
        key: KeyUsed,
        reason: String,
        /// Known when the cause is.
        fix: Option<String>,
        tried: Box<(PublicKey, Jws)>,
    },
    OtherPayload {
        key: KeyUsed,
        diagnostic: Diagnostic,
    },
    /// Refused, or without a key.
    Unchecked(Cause),
}

pub struct Checked<'a> {
    pub node: &'a Json<'a>,
    pub header: Header,
    pub outcome: Outcome,
}

pub struct Assessment<'a> {
    pub signatures: Vec<Checked<'a>>,
    pub payloads: Payloads<'a>,
    /// The accepted profile that failures are explained against.
    pub expected: Profile,
    /// Whether the keys were supplied or their origin answered, so that a key which is not there is really gone.
    pub had_keys: bool,
}

pub fn assess<'a>(card: Card<'a>, trust: &Trust) -> Assessment<'a> {
    // Accepted profiles come first, and the card's standard one leads them.
    let mut profiles = Profile::ALL;
    profiles.sort_by_key(|profile| (!trust.profiles.contains(profile), *profile != Profile::standard_for(card.shape)));
    let checker = Checker { trust, profiles, payloads: Payloads::new(card), is_diagnosed: Cell::new(false) };
    let refuse_all =
        |node, cause| vec![Checked { node, header: Header::default(), outcome: Outcome::Unchecked(cause) }];
    let signatures = match card.root.get_set("signatures") {
        None => Vec::new(),
        Some(node) if !node.is_array() => {
            refuse_all(node, Code::Malformed.because(format!("`signatures` is {}, not an array.", node.type_name())))
        }
        Some(node) if node.items().len() > limits::SIGNATURES => {
            let count = node.items().len();
            let reason = format!("The card has {count} signatures; the limit is {}.", limits::SIGNATURES);
            refuse_all(node, Code::TooManySignatures.because(reason))
        }
        Some(node) => node.items().iter().map(|entry| checker.check(entry)).collect(),
    };
    let had_keys = trust.supplied.is_some()
        || trust.fetched.iter().any(|retrieval| retrieval.result.is_ok())
        || signatures.iter().any(|checked| checked.outcome.code() == Code::KeySetAbsent);
    Assessment { signatures, payloads: checker.payloads, expected: profiles[0], had_keys }
}

struct Checker<'a, 't> {
    trust: &'t Trust<'t>,
    profiles: [Profile; 5],
    payloads: Payloads<'a>,
    /// Only the first mismatch is looked into, which bounds the work.
    is_diagnosed: Cell<bool>,
}

impl<'a> Checker<'a, '_> {
    fn check(&self, node: &'a Json<'a>) -> Checked<'a> {
        let (header, jws) = header::read(node, self.trust.headers);
        let ready = jws.and_then(|jws| Ok((self.trust.candidates(&header, jws.algorithm)?, jws)));
        let outcome = match ready {
            Ok((candidates, jws)) => self.verify(&jws, &candidates, header.kid.as_deref().unwrap_or_default()),
            Err(cause) => Outcome::Unchecked(cause),
        };
        Checked { node, header, outcome }
    }

    fn verify(&self, jws: &Jws, candidates: &Candidates, kid: &str) -> Outcome {
        let used = |thumbprint: &str| KeyUsed {
            thumbprint: thumbprint.to_owned(),
            source: candidates.source,
            named: self.trust.is_named(thumbprint),
            url: candidates.url.as_ref().map(redact_url),
        };
        for (index, &profile) in self.profiles.iter().enumerate() {
            if self.profiles[..index].iter().any(|tried| self.payloads.agree(*tried, profile)) {
                continue;
            }
            let input = self.payloads.signing_input(&jws.protected, profile);
            let mut keys = candidates.keys.iter();
            if let Some((_, thumbprint)) = keys.find(|(key, _)| key.verifies(jws.algorithm, &input, &jws.signature)) {
                return self.conclude(profile, used(thumbprint));
            }
        }
        match candidates.keys.iter().find(|(key, _)| !key.is_off_curve()) {
            Some((key, thumbprint)) => {
                let known = (!self.is_diagnosed.replace(true)).then(|| self.diagnose(jws, key, candidates)).flatten();
                let (cause, fix) = known.map_or((UNEXPLAINED.to_owned(), None), |(cause, fix)| (cause, Some(fix)));
                let kid = quote(kid);
                let reason = format!(
                    "The signature does not match the key {kid} (thumbprint `{thumbprint}`) under any profile. {cause}"
                );
                Outcome::Mismatch { key: used(thumbprint), reason, fix, tried: Box::new(((*key).clone(), jws.clone())) }
            }
            None => Outcome::Unchecked(
                Code::KeyUnusable
                    .because(format!("The key {} cannot be used: its point is not on its curve.", quote(kid))),
            ),
        }
    }

    /// The signer's own mistake, and its fix.
    fn diagnose(&self, jws: &Jws, key: &PublicKey, candidates: &Candidates) -> Option<(String, String)> {
        let is_ecdsa = matches!(jws.algorithm, Algorithm::ES256 | Algorithm::ES384 | Algorithm::ES512);
        if is_ecdsa && jws.signature[0] == 0x30 && ![64, 96, 132].contains(&jws.signature.len()) {
            let fix = "Write the signature's two numbers side by side, each at the curve's full length.";
            return Some(("It looks DER-encoded, which JWS does not allow.".to_owned(), fix.to_owned()));
        }
        let holds_for = |key: &PublicKey, input: &[u8]| key.verifies(jws.algorithm, input, &jws.signature);
        let mut others =
            candidates.set.keys.iter().filter_map(|jwk| Some((jwk, jwk.for_algorithm(jws.algorithm).ok()?)));
        let mut inputs = [self.profiles[0], Profile::sdk_for(self.payloads.card.shape)]
            .map(|profile| self.payloads.signing_input(&jws.protected, profile))
            .to_vec();
        inputs.dedup();
        let has_signed = |other: &PublicKey| other != key && inputs.iter().any(|input| holds_for(other, input));
        if let Some((signer, (_, thumbprint))) = others.find(|(_, (other, _))| has_signed(other)) {
            let name = quote(signer.kid.as_deref().unwrap_or(thumbprint));
            let fix = "Sign again with the key that this `kid` now names. Give each new key a new `kid`.";
            return Some((format!("The key {name}, in the same set, made it."), fix.to_owned()));
        }
        let slip = slips::find(&self.payloads, self.profiles[0], &jws.protected, |input| holds_for(key, input))?;
        Some((slip.cause, slip.fix.to_owned()))
    }

    fn conclude(&self, profile: Profile, key: KeyUsed) -> Outcome {
        let uncovered = self.payloads.uncovered(profile).to_vec();
        if uncovered.is_empty() && self.trust.profiles.contains(&profile) {
            return Outcome::Verified(Verified { profile, key });
        }
        let differences = self.payloads.differences(self.profiles[0], profile);
        Outcome::OtherPayload { key, diagnostic: Diagnostic { profile, differences, uncovered } }
    }
}

impl Outcome {
    pub fn code(&self) -> Code {
        match self {
            Self::Verified(_) => Code::Verified,
            Self::Mismatch { .. } => Code::Mismatch,
            Self::OtherPayload { diagnostic, .. } if diagnostic.uncovered.is_empty() => Code::ProfileNotAccepted,
            Self::OtherPayload { .. } => Code::ContentUncovered,
            Self::Unchecked(cause) => cause.code,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.code().verdict()
    }

    /// The profile under which the key really made this signature, if it did.
    pub fn profile(&self) -> Option<Profile> {
        match self {
            Self::Verified(Verified { profile, .. })
            | Self::OtherPayload { diagnostic: Diagnostic { profile, .. }, .. } => Some(*profile),
            Self::Mismatch { .. } | Self::Unchecked(_) => None,
        }
    }

    /// Whether a signature that matches no profile is over these bytes, which an SDK may rebuild.
    pub fn holds_over(&self, payload: &[u8]) -> bool {
        let Self::Mismatch { tried, .. } = self else { return false };
        let (key, jws) = &**tried;
        key.verifies(jws.algorithm, &signing_input(&jws.protected, payload), &jws.signature)
    }

    pub fn is_genuine(&self) -> bool {
        self.profile().is_some()
    }

    pub fn key(&self) -> Option<&KeyUsed> {
        match self {
            Self::Verified(Verified { key, .. }) | Self::Mismatch { key, .. } | Self::OtherPayload { key, .. } => {
                Some(key)
            }
            Self::Unchecked(_) => None,
        }
    }

    /// What to do about this very cause, if it is known.
    pub fn fix(&self) -> Option<String> {
        match self {
            Self::Mismatch { fix, .. } => fix.clone(),
            Self::Unchecked(cause) => cause.fix.clone().or(cause.code.fix().map(str::to_owned)),
            Self::Verified(_) | Self::OtherPayload { .. } => None,
        }
    }

    pub fn reason(&self) -> String {
        match self {
            Self::Verified(verified) => format!("The signature verifies under `{}`.", verified.profile),
            Self::OtherPayload { diagnostic: Diagnostic { profile, uncovered, .. }, .. } if uncovered.is_empty() => {
                format!("The signature verifies under `{profile}`, which the policy does not accept.")
            }
            Self::OtherPayload { diagnostic, .. } => {
                format!(
                    "The signature verifies under `{}`, which leaves part of the card unsigned.",
                    diagnostic.profile
                )
            }
            Self::Mismatch { reason, .. } | Self::Unchecked(Cause { reason, .. }) => reason.clone(),
        }
    }
}

impl Assessment<'_> {
    pub fn verdict(&self) -> Verdict {
        self.signatures.iter().map(|checked| checked.outcome.verdict()).min().unwrap_or(Verdict::Unsigned)
    }

    pub fn verified(&self) -> impl Iterator<Item = (&Checked<'_>, &Verified)> {
        self.signatures.iter().filter_map(|checked| match &checked.outcome {
            Outcome::Verified(verified) => Some((checked, verified)),
            _ => None,
        })
    }

    /// The signatures that were not refused.
    pub fn well_formed(&self) -> impl Iterator<Item = &Checked<'_>> {
        self.signatures.iter().filter(|checked| checked.outcome.verdict() != Verdict::NotAccepted)
    }

    /// Why a key that might have verified could not be retrieved, if trying again may help.
    pub fn transient_key_fault(&self) -> Option<&str> {
        self.signatures.iter().find_map(|checked| match &checked.outcome {
            Outcome::Unchecked(Cause { code: Code::KeySetUnreachable, reason, .. }) => Some(reason.as_str()),
            _ => None,
        })
    }
}
