//! A card's payload under each profile, built on first use.

use super::{coverage, restatement};
use crate::card::Card;
use crate::json::{Json, NodeId};
use crate::report::Profile;
use base64::Engine;
use base64::engine::general_purpose::NO_PAD;
use base64::write::EncoderWriter;
use std::cell::OnceCell;
use std::io::Write;
use std::rc::Rc;

pub struct Payloads<'a> {
    pub(super) card: Card<'a>,
    built: [OnceCell<Payload<'a>>; 5],
}

struct Payload<'a> {
    content: Json<'a>,
    /// Shared by the profiles that are known to sign the same.
    bytes: Rc<OnceCell<Vec<u8>>>,
    uncovered: OnceCell<Vec<NodeId>>,
}

impl<'a> Payloads<'a> {
    pub fn new(card: Card<'a>) -> Self {
        Self { card, built: Default::default() }
    }

    fn payload(&self, profile: Profile) -> &Payload<'a> {
        self.built[profile as usize].get_or_init(|| {
            let content = match profile {
                Profile::SdkV1Ascii => self.payload(Profile::SdkV1).content.clone(),
                _ => profile.select(self.card.root),
            };
            // On most cards, several profiles sign the same.
            let alike = Profile::ALL.into_iter().filter(|other| other.notation() == profile.notation());
            let twin =
                alike.filter_map(|other| self.built[other as usize].get()).find(|other| other.content.equals(&content));
            let bytes = twin.map(|twin| twin.bytes.clone()).unwrap_or_default();
            Payload { bytes, content, uncovered: OnceCell::new() }
        })
    }

    /// The values that a profile signs, with their IDs in the card.
    pub fn content(&self, profile: Profile) -> &Json<'a> {
        &self.payload(profile).content
    }

    pub fn bytes(&self, profile: Profile) -> &[u8] {
        let payload = self.payload(profile);
        payload.bytes.get_or_init(|| payload.content.to_canonical(profile.notation()))
    }

    /// Whether two profiles sign the same bytes.
    pub fn agree(&self, one: Profile, other: Profile) -> bool {
        Rc::ptr_eq(&self.payload(one).bytes, &self.payload(other).bytes) || self.bytes(one) == self.bytes(other)
    }

    pub fn signing_input(&self, protected: &str, profile: Profile) -> Vec<u8> {
        let payload = self.payload(profile);
        match payload.bytes.get() {
            Some(bytes) => signing_input(protected, bytes),
            None => joined(protected, |take| payload.content.each_canonical_piece(profile.notation(), take)),
        }
    }

    /// The meaningful values that a signature under `profile` leaves out, in document order.
    pub fn uncovered(&self, profile: Profile) -> &[NodeId] {
        let signed = self.payload(profile);
        signed.uncovered.get_or_init(|| {
            // What equals the whole card leaves nothing of it out.
            if signed.content.equals_apart_from(self.card.root, "signatures") {
                return Vec::new();
            }
            let mut missing = coverage::unsigned_shadows(self.card, &signed.content);
            // All other meaning is defined by the specification's form.
            if profile.is_sdk() && !restatement::only_restates(self.card, &signed.content) {
                let content = coverage::meaningful(self.card, &self.payload(Profile::Specification).content);
                coverage::missing_from(&content, &signed.content, &mut missing);
            }
            missing.sort_unstable();
            missing.dedup();
            missing
        })
    }

    /// The values that make two profiles' bytes differ, in document order.
    pub fn differences(&self, one: Profile, other: Profile) -> Vec<NodeId> {
        let (first, second) = (&self.payload(one).content, &self.payload(other).content);
        let mut different = Vec::new();
        coverage::missing_from(first, second, &mut different);
        coverage::missing_from(second, first, &mut different);
        if one.notation() != other.notation() {
            coverage::spelled_differently(second, [one.notation(), other.notation()], &mut different);
        }
        different.sort_unstable();
        different.dedup();
        different
    }

    /// Whether an SDK would sign exactly the same bytes.
    pub fn fits_an_sdk(&self, profile: Profile) -> bool {
        Profile::ALL.into_iter().any(|sdk| sdk.is_sdk() && self.agree(sdk, profile))
    }
}

/// RFC 7515 section 5.1.
pub fn signing_input(protected: &str, payload: &[u8]) -> Vec<u8> {
    joined(protected, |take| take(payload))
}

fn joined(protected: &str, write_payload: impl FnOnce(&mut dyn FnMut(&[u8]))) -> Vec<u8> {
    const USUAL_BYTES: usize = 4096;
    let (mut input, engine) = (Vec::with_capacity(USUAL_BYTES), base64url());
    input.extend(protected.bytes().chain(*b"."));
    let mut encoder = EncoderWriter::new(input, &engine);
    write_payload(&mut |piece| encoder.write_all(piece).expect("writing to memory"));
    encoder.finish().expect("writing to memory")
}

fn base64url() -> impl Engine {
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => base64::engine::Simd::url_safe(NO_PAD),
        _ => base64::engine::GeneralPurpose::new(&base64::alphabet::URL_SAFE, NO_PAD),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;

    #[test]
    fn a_payload_that_is_written_in_pieces_gives_the_same_input() {
        for skills in [0, 1, 2, 3, 1000, 1001, 1002, 5000] {
            let text = format!(r#"{{"skills":[{}]}}"#, vec![r#"{"id":"é?~>"}"#; skills].join(","));
            let root = parse(&text).unwrap();
            let expected = format!("header.{}", URL_SAFE_NO_PAD.encode(&text)).into_bytes();
            let payloads = Payloads::new(Card::new(&root));
            assert_eq!(payloads.signing_input("header", Profile::Jcs), expected);
            assert_eq!(payloads.bytes(Profile::Jcs), text.as_bytes());
            assert_eq!(payloads.signing_input("header", Profile::Jcs), expected);
        }
    }

    /// A stored report lists a client's differences in this order, and must replay.
    #[test]
    fn an_sdk_takes_fields_in_the_order_of_their_table() {
        let root =
            parse(r#"{"version": "1", "icon_url": "i", "x": 1, "name": "n", "provider": {"url": "u"}}"#).unwrap();
        let payloads = Payloads::new(Card::new(&root));
        let names = Vec::from_iter(payloads.content(Profile::SdkV1).members().iter().map(|member| &member.name));
        assert_eq!(names, ["name", "provider", "version", "iconUrl"]);
    }
}
