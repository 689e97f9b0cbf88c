//! A digest of JSON that ignores layout and member order, made without building a tree.

use crate::digest::Sha256;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use std::collections::BTreeMap;
use std::fmt;

/// No object of a report has more, or longer names.
const MOST_MEMBERS: usize = 64;
const NAME_BYTES: usize = 64;

#[derive(PartialEq, Eq)]
pub struct Fingerprint([u8; 32]);

/// An object's fingerprints, by member.
#[derive(Default)]
pub struct Members(pub BTreeMap<String, Fingerprint>);

fn of(kind: u8, bytes: &[u8]) -> Fingerprint {
    let mut digest = starting_with(kind);
    digest.update(bytes);
    Fingerprint(digest.finish())
}

fn starting_with(kind: u8) -> Sha256 {
    let mut digest = Sha256::default();
    digest.update([kind]);
    digest
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(AnyValue)
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(AnObject)
    }
}

struct AnObject;

impl<'de> Visitor<'de> for AnObject {
    type Value = Members;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Members, A::Error> {
        let mut members = BTreeMap::new();
        while let Some((name, value)) = source.next_entry::<String, _>()? {
            if name.len() > NAME_BYTES || members.len() == MOST_MEMBERS || members.insert(name, value).is_some() {
                return Err(de::Error::custom("no report has these members"));
            }
        }
        Ok(Members(members))
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Fingerprint;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value that a report can hold")
    }

    fn visit_unit<E>(self) -> Result<Fingerprint, E> {
        Ok(of(b'n', &[]))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Fingerprint, E> {
        Ok(of(b'b', &[flag.into()]))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Fingerprint, E> {
        Ok(of(b'0', &number.to_be_bytes()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Fingerprint, E> {
        Ok(of(b'"', text.as_bytes()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Fingerprint, A::Error> {
        let mut digest = starting_with(b'[');
        while let Some(Fingerprint(item)) = source.next_element()? {
            digest.update(item);
        }
        Ok(Fingerprint(digest.finish()))
    }

    fn visit_map<A: MapAccess<'de>>(self, source: A) -> Result<Fingerprint, A::Error> {
        let mut digest = starting_with(b'{');
        for (name, Fingerprint(value)) in AnObject.visit_map(source)?.0 {
            digest.update([name.len() as u8]);
            digest.update(name);
            digest.update(value);
        }
        Ok(Fingerprint(digest.finish()))
    }
}
