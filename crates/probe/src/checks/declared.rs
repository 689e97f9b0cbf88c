//! What the card promises.

use crate::papers::KeyPlace;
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
    pub takes_text: bool,
    pub guard: Guard,
    pub has_schemes: bool,
    pub mentions_mutual_tls: bool,
    pub key_places: Vec<KeyPlace>,
    /// Each way to meet the requirements of the card or of a skill.
    alternatives: Vec<Vec<KeyPlace>>,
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
        let places = Vec::from_iter(schemes().filter_map(|(name, scheme)| Some((name, key_place(scheme)?))));
        let places_of = |is_wanted: &dyn Fn(&str) -> bool| {
            distinct(places.iter().filter(|(name, _)| is_wanted(name)).map(|(_, place)| place.clone()))
        };
        let alternatives = card.requirement_owners().flat_map(requirements);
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
            takes_text: card
                .root
                .field_items("defaultInputModes")
                .iter()
                .filter_map(Json::as_str)
                .any(|mode| ["text/plain", "text", "text/*", "*/*"].contains(&mode)),
            guard: match card.anonymous_access() {
                None if card.requires_credentials() => Guard::Everything,
                None => Guard::EverySkill,
                Some(_) if card.requires_credentials() => Guard::AllButSends,
                Some(_) => Guard::None,
            },
            has_schemes: !card.schemes().is_empty(),
            mentions_mutual_tls: card.declares_mutual_tls(),
            key_places: places_of(&|_| true),
            alternatives: distinct(
                alternatives.map(|one| places_of(&|name| one.schemes.iter().any(|entry| entry.name == name))),
            ),
            metadata: schemes().filter_map(|(_, scheme)| metadata(scheme)).collect(),
        }
    }

    /// Whether credentials in these places meet one of the requirements.
    pub fn admits(&self, shown: &[KeyPlace]) -> bool {
        self.alternatives.iter().any(|needed| needed.iter().all(|place| shown.contains(place)))
    }

    /// For each requirement of several schemes: one of them, and the others, which must not be enough.
    pub fn parts_that_fall_short(&self) -> impl Iterator<Item = (&KeyPlace, Vec<KeyPlace>)> {
        let parts = self.alternatives.iter().flat_map(|needed| {
            needed.iter().map(|one| (one, Vec::from_iter(needed.iter().filter(|other| *other != one).cloned())))
        });
        parts.filter(|(_, rest)| !rest.is_empty() && !self.admits(rest))
    }

    /// A capability is checked to be there or to be refused, never both.
    pub fn rules_out(&self, check: &Rule) -> bool {
        let streaming = if self.streaming { &live::STREAMING_REFUSED } else { &live::STREAMING_PRESENT };
        let push = if self.push { &live::PUSH_REFUSED } else { &live::PUSH_PRESENT };
        let extended = if self.extended_card { &live::EXTENDED_REFUSED } else { &live::EXTENDED_PRESENT };
        [streaming, push, extended, &live::AUTH_METADATA].iter().any(|other| other.id == check.id)
    }
}

/// For few kinds of item: there are at most 256 sets of `MOST_SCHEMES` places.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

fn key_place(scheme: Definition) -> Option<KeyPlace> {
    let text = |name| scheme.body.field_str(name).filter(|text| text.len() <= 128).map(str::to_owned);
    match (scheme.wrapper.name, scheme.key_location().and_then(Json::as_str)) {
        // Many servers know these two only as they are usually spelled.
        ("httpAuthSecurityScheme", _) => text("scheme").map(|scheme| {
            let usual = ["Bearer", "Basic"].into_iter().find(|usual| usual.eq_ignore_ascii_case(&scheme));
            KeyPlace::Authorization(usual.map_or(scheme, str::to_owned))
        }),
        ("mtlsSecurityScheme", _) => Some(KeyPlace::Certificate),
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
