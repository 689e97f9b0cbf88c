//! How each language spells the options, and advice in its terms.

use a2a_evidence_core::advice::{Advice, Wording};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
}

macro_rules! wording {
    ($own_origins:literal, $ca_cert:literal, $generate_key:literal) => {
        Wording(&[
            (Advice::AcceptProfile, "choose the `interop` policy, or a policy file that accepts `"),
            (Advice::AddToLock, "add it with `a2a-evidence lock`"),
            (Advice::AllowPrivate, concat!("If you chose it yourself, list it in `", $own_origins, "`.")),
            (Advice::GiveCredentials, "add its origin to `credentials`"),
            (Advice::GiveKeysOrUrl, "give `jwks`, or `scan` its URL"),
            (Advice::GiveUrl, "give `inspect` the card's `url`"),
            (Advice::LongerTimeout, "`timeout` allows more."),
            (Advice::MakeKey, concat!("`", $generate_key, "` makes a PEM key")),
            (Advice::Offline, "`inspect` fetches nothing; give `jwks` or `lock`, or use `scan`."),
            (Advice::SupplyKey, "supply it as `jwks`"),
            (Advice::TrustAuthority, concat!("give its certificate as `", $ca_cert, "`")),
            (Advice::TrustCertificate, concat!("give it as `", $ca_cert, "`")),
            (Advice::UpdateLock, "approve it with `a2a-evidence lock --update`"),
        ])
    };
}

impl Language {
    pub(crate) fn wording(self) -> Wording {
        match self {
            Self::Python => wording!("own_origins", "ca_cert", "generate_key"),
            Self::JavaScript => wording!("ownOrigins", "caCert", "generateKey"),
        }
    }

    /// `name` is in snake_case.
    pub(crate) fn spell(self, name: &str) -> String {
        if self == Self::Python {
            return name.to_owned();
        }
        let mut words = name.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        words.fold(first, |spelled, word| spelled + &word[..1].to_ascii_uppercase() + &word[1..])
    }
}
