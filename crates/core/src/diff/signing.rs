//! Changes in who vouches for a card.

use super::change::Change;
use crate::card::Card;
use crate::report::{Class, Verdict};
use crate::secrets;
use crate::signature::Assessment;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What is known about a card's signatures.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signing {
    pub verdict: Verdict,
    /// Of the keys that are proved to have signed.
    pub thumbprints: BTreeSet<String>,
    /// Each signature's `kid` and `jku`, which is all there is to go by without keys.
    pub names: BTreeSet<String>,
    /// Whether the keys were supplied or their origin answered, so that an unavailable key is really gone.
    pub had_keys: bool,
    /// Stands in for the entries, when a lock file has kept the card without them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<Vec<String>>,
}

impl Signing {
    pub fn of(assessment: &Assessment) -> Self {
        let signatures = assessment.signatures.iter();
        let genuine = signatures.clone().filter(|checked| checked.outcome.is_genuine());
        let names = signatures.map(|checked| {
            [&checked.header.kid, &checked.header.jku].into_iter().flatten().cloned().collect::<Vec<_>>().join(" at ")
        });
        Self {
            verdict: assessment.verdict(),
            thumbprints: genuine.filter_map(|checked| Some(checked.outcome.key()?.thumbprint.clone())).collect(),
            names: names.collect(),
            had_keys: assessment.had_keys,
            notes: None,
        }
    }
}

pub fn change(
    (old_card, old): (Card, &Signing),
    (new_card, new): (Card, &Signing),
    is_same_content: bool,
) -> Option<Change> {
    use Verdict::*;
    let signatures = new_card.root.get("signatures");
    let base = |class, message: &str, [before, after]: [String; 2]| Change {
        lost_field: signatures.is_none().then_some("signatures"),
        before: Some(secrets::mask(&before).into_owned()),
        after: Some(secrets::mask(&after).into_owned()),
        ..Change::new(class, signatures.unwrap_or(new_card.root).id, message.to_owned())
    };
    let of_verdict = |class, message| Some(base(class, message, [old, new].map(|side| side.verdict.name().to_owned())));
    let are_proved = !old.thumbprints.is_empty() && !new.thumbprints.is_empty();
    let [old_keys, new_keys] = [old, new].map(|side| if are_proved { &side.thumbprints } else { &side.names });
    let of_keys = |class, message| {
        Some(base(class, message, [old_keys, new_keys].map(|keys| Vec::from_iter(keys.iter().cloned()).join(", "))))
    };
    let is_same_signature =
        signatures.map(|list| list.to_jcs()) == old_card.root.get("signatures").map(|list| list.to_jcs());
    match (old.verdict, new.verdict) {
        (Unsigned, Unsigned) => None,
        (_, Unsigned) => of_verdict(Class::Security, "The signature was removed."),
        (Unsigned, KeyUnavailable) if new.had_keys => {
            of_verdict(Class::Review, "The card is now signed, but by no key of the key set.")
        }
        (Unsigned, Verified | KeyUnavailable) => of_verdict(Class::Harmless, "The card is now signed."),
        (Unsigned, _) => of_verdict(Class::Review, "The card is now signed, but the signature does not hold."),
        (Verified | KeyUnavailable, DoesNotVerify | NotAccepted) => {
            of_verdict(Class::Security, "The signature no longer holds.")
        }
        _ if old_keys.is_disjoint(new_keys) && are_proved => of_keys(Class::Security, "The signing key changed."),
        _ if old_keys.is_disjoint(new_keys) => {
            of_keys(Class::Security, "The signature names another key, or another place for it.")
        }
        (DoesNotVerify, DoesNotVerify | NotAccepted) if !old.thumbprints.is_empty() && new.thumbprints.is_empty() => {
            of_verdict(Class::Security, "The signature no longer matches its key.")
        }
        (_, KeyUnavailable) if new.had_keys && !old.thumbprints.is_empty() => {
            of_verdict(Class::Security, "The signing key is no longer in the key set, or the set is gone.")
        }
        (KeyUnavailable, KeyUnavailable) if is_same_signature && !is_same_content => {
            of_verdict(Class::Review, "The card changed and its signature did not, so it cannot cover both.")
        }
        (Verified, KeyUnavailable) if !(is_same_signature && is_same_content) => {
            of_verdict(Class::Review, "The signature can no longer be checked.")
                .map(|change| Change { awaits_key: true, ..change })
        }
        (DoesNotVerify | NotAccepted, Verified) if !are_proved => of_verdict(
            Class::Review,
            "The signature holds and the earlier one does not, so its `kid` may now name another key.",
        ),
        _ if !new_keys.is_subset(old_keys) => of_keys(Class::Review, "Another key now signs too."),
        _ if !new.names.is_subset(&old.names) => {
            let names = [old, new].map(|side| Vec::from_iter(side.names.iter().cloned()).join(", "));
            Some(base(Class::Review, "A signature has another `kid` or `jku`.", names))
        }
        _ if new_keys != old_keys && new.names.len() >= old.names.len() => {
            of_keys(Class::Security, "One of the signatures no longer holds.")
        }
        _ if new_keys != old_keys => of_keys(Class::Harmless, "One of the signing keys was retired."),
        (DoesNotVerify, Verified) => of_verdict(Class::Harmless, "The signature is now verified."),
        _ => None,
    }
}
