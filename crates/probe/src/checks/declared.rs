//! What the card promises.

use a2a_evidence_core::card::Card;
use a2a_evidence_core::card::security::{Definition, definitions, requirements};
use a2a_evidence_core::json::Json;
use a2a_evidence_core::rules::{Rule, live};

/// Real cards have one or two.
const MOST_SCHEMES: usize = 8;

pub struct Declared {
    pub streaming: bool,
    pub push: bool,
    pub extended_card: bool,
    pub requires_an_extension: bool,
    pub takes_any_media_type: bool,
    pub guard: Guard,
    pub has_schemes: bool,
    pub mentions_mutual_tls: bool,
    /// A client certificate alone meets one of its requirements.
    pub certificate_suffices: bool,
    pub key_places: Vec<KeyPlace>,
    pub metadata: Vec<Metadata>,
}

/// Whom the card says that the agent keeps out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// Some callers need no credentials.
    None,
    /// Each skill requires credentials, though the card as a whole does not.
    EverySkill,
    /// The card requires them, but one of its skills does not.
    AllButSends,
    Everything,
}

/// Where a scheme's credential travels.
pub enum KeyPlace {
    /// With this HTTP scheme.
    Authorization(String),
    Header(String),
    Cookie(String),
    Query(String),
}

/// A document that describes an authorization server.
pub struct Metadata {
    pub url: String,
    /// Its members that the card also states, with the card's values.
    pub endpoints: Vec<(&'static str, String)>,
}

impl Declared {
    pub fn by(card: Card) -> Self {
        let capability = |name| card.root.field("capabilities").and_then(|flags| flags.field(name));
        let is_on = |name| capability(name).is_some_and(Json::is_true);
        let schemes = || {
            card.schemes()
                .iter()
                .take(MOST_SCHEMES)
                .filter_map(|scheme| Some((&*scheme.name, definitions(&scheme.value).next()?)))
        };
        let is_mutual_tls =
            |name: &str| schemes().any(|(own, scheme)| own == name && scheme.wrapper.name == "mtlsSecurityScheme");
        let mut alternatives = card.requirement_owners().flat_map(requirements);
        let modes = card
            .skills()
            .iter()
            .flat_map(|skill| skill.field_items("inputModes"))
            .chain(card.root.field_items("defaultInputModes"));
        Self {
            streaming: is_on("streaming"),
            push: is_on("pushNotifications"),
            extended_card: is_on("extendedAgentCard")
                || card.root.field("supportsAuthenticatedExtendedCard").is_some_and(Json::is_true),
            requires_an_extension: capability("extensions")
                .iter()
                .flat_map(|list| list.items())
                .any(|one| one.field("required").is_some_and(Json::is_true)),
            takes_any_media_type: modes
                .filter_map(Json::as_str)
                .any(|mode| ["*/*", "application/*", "application/octet-stream", "file"].contains(&mode)),
            guard: match card.anonymous_access() {
                None if card.requires_credentials() => Guard::Everything,
                None => Guard::EverySkill,
                Some(_) if card.requires_credentials() => Guard::AllButSends,
                Some(_) => Guard::None,
            },
            has_schemes: !card.schemes().is_empty(),
            mentions_mutual_tls: card.declares_mutual_tls(),
            certificate_suffices: alternatives.any(|one| one.schemes.iter().all(|entry| is_mutual_tls(&entry.name))),
            key_places: schemes().filter_map(|(_, scheme)| key_place(scheme)).collect(),
            metadata: schemes().filter_map(|(_, scheme)| metadata(scheme)).collect(),
        }
    }

    /// A capability is checked to be there or to be refused, never both.
    pub fn rules_out(&self, check: &Rule) -> bool {
        let streaming = if self.streaming { &live::STREAMING_REFUSED } else { &live::STREAMING_PRESENT };
        let push = if self.push { &live::PUSH_REFUSED } else { &live::PUSH_PRESENT };
        let extended = if self.extended_card { &live::EXTENDED_REFUSED } else { &live::EXTENDED_PRESENT };
        [streaming, push, extended, &live::AUTH_METADATA].iter().any(|other| other.id == check.id)
    }
}

fn key_place(scheme: Definition) -> Option<KeyPlace> {
    let text = |name| scheme.body.field_str(name).filter(|text| text.len() <= 128).map(str::to_owned);
    match (scheme.wrapper.name, scheme.key_location().and_then(Json::as_str)) {
        ("httpAuthSecurityScheme", _) => text("scheme").map(KeyPlace::Authorization),
        ("oauth2SecurityScheme" | "openIdConnectSecurityScheme", _) => {
            Some(KeyPlace::Authorization("Bearer".to_owned()))
        }
        (_, Some("header")) => text("name").map(KeyPlace::Header),
        (_, Some("cookie")) => text("name").map(KeyPlace::Cookie),
        (_, Some("query")) => text("name").map(KeyPlace::Query),
        _ => None,
    }
}

fn metadata(scheme: Definition) -> Option<Metadata> {
    const ENDPOINTS: [(&str, &str); 3] = [
        ("tokenUrl", "token_endpoint"),
        ("authorizationUrl", "authorization_endpoint"),
        ("deviceAuthorizationUrl", "device_authorization_endpoint"),
    ];
    let url = scheme
        .body
        .field_str("oauth2MetadataUrl")
        .or(scheme.body.field_str("openIdConnectUrl"))
        .filter(|url| !url.is_empty())?;
    let stated = scheme
        .flows()
        .flat_map(|(_, flow)| ENDPOINTS.map(|(field, member)| Some((member, flow.field_str(field)?.to_owned()))));
    Some(Metadata { url: url.to_owned(), endpoints: stated.flatten().collect() })
}
