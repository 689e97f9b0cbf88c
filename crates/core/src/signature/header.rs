//! One entry of `signatures`, and everything about it that is refused before a key is sought.

use super::{Algorithm, Cause};
use crate::json::{self, Json, Member};
use crate::report::Code;
use crate::text::quote;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use std::collections::{BTreeSet, HashMap};

/// The protected header's parameters, as far as they could be read.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub alg: Option<String>,
    pub kid: Option<String>,
    pub jku: Option<String>,
    pub typ: Option<String>,
    /// One of them is in the unprotected header too.
    pub is_repeated: bool,
}

/// An entry that is fit for a cryptographic check.
#[derive(Clone, Debug)]
pub struct Jws {
    pub algorithm: Algorithm,
    pub protected: String,
    pub signature: Vec<u8>,
}

/// What a policy accepts in a header.
#[derive(Clone, Copy)]
pub struct Accepted<'a> {
    pub algorithms: &'a BTreeSet<Algorithm>,
    /// A parameter with one value in both headers, which RFC 7515 forbids and the Python SDK accepts.
    pub equal_repeats: bool,
}

pub fn read(entry: &Json, accepted: Accepted) -> (Header, Result<Jws, Cause>) {
    let mut header = Header::default();
    let jws = read_into(&mut header, entry, accepted);
    (header, jws)
}

/// The text of an entry's protected header.
pub fn protected_text(protected: &str) -> Result<String, Cause> {
    let bytes = URL_SAFE_NO_PAD.decode(protected);
    let bytes = bytes.map_err(|_| Code::Malformed.because("`protected` is not unpadded base64url."))?;
    String::from_utf8(bytes).map_err(|_| Code::Malformed.because("The protected header is not UTF-8."))
}

fn read_into(header: &mut Header, entry: &Json, accepted: Accepted) -> Result<Jws, Cause> {
    let (Some(protected), Some(signature)) = (entry.get_str("protected"), entry.get_str("signature")) else {
        return Err(
            Code::Malformed.because("The entry is not a JWS: it needs the strings `protected` and `signature`.")
        );
    };
    let text = protected_text(protected)?;
    let parameters = json::parse(&text).map_err(|error| {
        Code::Malformed.because(format!("The protected header is not valid JSON: {}.", error.problem))
    })?;
    if !parameters.is_object() {
        return Err(Code::Malformed.because("The protected header is not a JSON object."));
    }
    // The Python SDK writes an unset parameter as null.
    let parameter = |name| parameters.get_str(name).filter(|value| !value.is_empty()).map(str::to_owned);
    let is_repeated = !repeated_parameters(&parameters, entry).is_empty();
    *header = Header {
        alg: parameter("alg"),
        kid: parameter("kid"),
        jku: parameter("jku"),
        typ: parameter("typ"),
        is_repeated,
    };

    let name = header.alg.as_deref().ok_or_else(|| Code::Malformed.because("The protected header has no `alg`."))?;
    let algorithm = match Algorithm::from_name(name) {
        Some(algorithm) if accepted.algorithms.contains(&algorithm) => Ok(algorithm),
        Some(_) => Err(format!("The policy does not accept the algorithm {}.", quote(name))),
        None => Err(format!("The algorithm {} is never accepted.", quote(name))),
    };
    let algorithm = algorithm.map_err(|reason| Code::AlgorithmRefused.because(reason))?;
    check_parameters(&parameters, entry, accepted)?;
    if header.kid.is_none() {
        return Err(Code::KidMissing.because("The protected header has no `kid` string."));
    }
    match URL_SAFE_NO_PAD.decode(signature) {
        Ok(signature) if !signature.is_empty() => Ok(Jws { algorithm, protected: protected.to_owned(), signature }),
        _ => Err(Code::Malformed.because("`signature` is empty, or not unpadded base64url.")),
    }
}

/// The members of an entry's unprotected header that `protected` has too, and whether with the same value.
pub fn repeated_parameters<'e>(protected: &Json, entry: &'e Json<'e>) -> Vec<(&'e Member<'e>, bool)> {
    let Some(unprotected) = entry.get_set("header") else { return Vec::new() };
    let signed: HashMap<&str, &Json> =
        protected.members().iter().map(|member| (&*member.name, &member.value)).collect();
    let repeat = |member: &'e Member<'e>| Some((member, signed.get(&*member.name)?.to_jcs() == member.value.to_jcs()));
    unprotected.members().iter().filter_map(repeat).collect()
}

fn check_parameters(protected: &Json, entry: &Json, accepted: Accepted) -> Result<(), Cause> {
    let unprotected = entry.get_set("header");
    if protected.get_set("jku").is_some_and(|jku| jku.as_str().is_none()) {
        return Err(Code::JkuRefused.because("The `jku` is not a string."));
    }
    // RFC 7515 section 4.1.11: no extension is understood here, and `b64` would change the payload.
    for name in ["crit", "b64"] {
        if protected.get(name).or(unprotected.and_then(|header| header.get(name))).is_some() {
            return Err(Code::HeaderUnsupported.because(format!("The header parameter `{name}` is not supported.")));
        }
    }
    let Some(unprotected) = unprotected else { return Ok(()) };
    if !unprotected.is_object() {
        return Err(Code::Malformed.because("The unprotected `header` is not an object."));
    }
    // RFC 7515 section 7.2.1.
    for (member, is_equal) in repeated_parameters(protected, entry) {
        if !(accepted.equal_repeats && is_equal) {
            let name = quote(&member.name);
            return Err(Cause {
                fix: Some(format!("Remove {name} from `header`; no new signature is needed.")),
                ..Code::HeaderRepeated.because(format!("{name} is in both the protected and the unprotected header."))
            });
        }
    }
    Ok(())
}
