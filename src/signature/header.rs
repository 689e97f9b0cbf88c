//! One entry of `signatures`, and everything about it that is refused before a key is sought.

use super::Algorithm;
use crate::json::{self, Json};
use crate::text::quote;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use std::collections::{BTreeSet, HashSet};

/// The protected header's parameters, as far as they could be read.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub alg: Option<String>,
    pub kid: Option<String>,
    pub jku: Option<String>,
    pub typ: Option<String>,
}

/// An entry that is fit for a cryptographic check.
pub struct Jws<'a> {
    pub algorithm: Algorithm,
    pub protected: &'a str,
    pub signature: Vec<u8>,
}

pub fn read<'a>(entry: &'a Json, algorithms: &BTreeSet<Algorithm>) -> (Header, Result<Jws<'a>, String>) {
    let mut header = Header::default();
    let jws = read_into(&mut header, entry, algorithms);
    (header, jws)
}

fn read_into<'a>(header: &mut Header, entry: &'a Json, algorithms: &BTreeSet<Algorithm>) -> Result<Jws<'a>, String> {
    let (Some(protected), Some(signature)) = (entry.get_str("protected"), entry.get_str("signature")) else {
        return Err("The entry is not a JWS: it needs the strings `protected` and `signature`.".into());
    };
    let bytes = URL_SAFE_NO_PAD.decode(protected).map_err(|_| "`protected` is not unpadded base64url.")?;
    let text = str::from_utf8(&bytes).map_err(|_| "The protected header is not UTF-8.")?;
    let parameters =
        json::parse(text).map_err(|error| format!("The protected header is not valid JSON: {}.", error.problem))?;
    if !parameters.is_object() {
        return Err("The protected header is not a JSON object.".into());
    }
    // The Python SDK writes an unset parameter as null.
    let parameter = |name| parameters.get_str(name).filter(|value| !value.is_empty()).map(str::to_owned);
    *header = Header { alg: parameter("alg"), kid: parameter("kid"), jku: parameter("jku"), typ: parameter("typ") };

    let name = header.alg.as_deref().ok_or("The protected header has no `alg`.")?;
    let algorithm = match Algorithm::from_name(name) {
        Some(algorithm) if algorithms.contains(&algorithm) => algorithm,
        Some(_) => return Err(format!("The policy does not accept the algorithm {}.", quote(name))),
        None => return Err(format!("The algorithm {} is never accepted.", quote(name))),
    };
    check_parameters(&parameters, entry.get_set("header"))?;
    if header.kid.is_none() {
        return Err("The protected header has no `kid` string.".into());
    }
    match URL_SAFE_NO_PAD.decode(signature) {
        Ok(signature) if !signature.is_empty() => Ok(Jws { algorithm, protected, signature }),
        _ => Err("`signature` is empty, or not unpadded base64url.".into()),
    }
}

fn check_parameters(protected: &Json, unprotected: Option<&Json>) -> Result<(), String> {
    if protected.get_set("jku").is_some_and(|jku| jku.as_str().is_none()) {
        return Err("The `jku` is not a string.".into());
    }
    // RFC 7515 section 4.1.11: no extension is understood here, and `b64` would change the payload.
    for name in ["crit", "b64"] {
        if protected.get(name).or(unprotected.and_then(|header| header.get(name))).is_some() {
            return Err(format!("The header parameter `{name}` is not supported."));
        }
    }
    let Some(unprotected) = unprotected else { return Ok(()) };
    if !unprotected.is_object() {
        return Err("The unprotected `header` is not an object.".into());
    }
    // RFC 7515 section 7.2.1.
    let names: HashSet<&str> = protected.members().iter().map(|member| &*member.name).collect();
    match unprotected.members().iter().find(|member| names.contains(&*member.name)) {
        Some(member) => Err(format!("{} is in both the protected and the unprotected header.", quote(&member.name))),
        None => Ok(()),
    }
}
