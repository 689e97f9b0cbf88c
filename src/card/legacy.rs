//! The Agent Card of A2A 0.3.0, from `specification/json/a2a.json`. Frozen, like the v1 table.

use super::fields::*;
use crate::json::Json;

const REQUIREMENTS: Kind = Kind::List(&Kind::Map(&Kind::List(&IDENTIFIER)));
const TYPE: Field = required("type", IDENTIFIER);
const DESCRIPTION: Field = optional("description", PROSE);
const REFRESH_URL: Field = optional("refreshUrl", AUTH_URL);

/// Root fields that have a default, and that default.
pub const DEFAULTS: [(&str, &str); 2] = [("protocolVersion", "0.3.0"), ("preferredTransport", "JSONRPC")];

pub static CARD: Message = message(
    "AgentCard",
    "5.5",
    &[
        required("name", IDENTIFIER),
        required("description", PROSE),
        required("url", ENDPOINT),
        // Required by the schema, but it has a default, and cards before 0.2.5 lack it.
        optional("protocolVersion", Kind::Text(Format::ProtocolVersion)),
        optional("preferredTransport", Kind::Text(Format::Binding)),
        optional("additionalInterfaces", Kind::List(&Kind::Message(&INTERFACE))),
        optional("provider", Kind::Message(&PROVIDER)),
        required("version", Kind::Text(Format::AgentVersion)),
        optional("documentationUrl", LINK),
        required("capabilities", Kind::Message(&CAPABILITIES)),
        optional("securitySchemes", Kind::Map(&Kind::LegacyScheme)),
        optional("security", REQUIREMENTS),
        required("defaultInputModes", MEDIA_TYPES),
        required("defaultOutputModes", MEDIA_TYPES),
        required("skills", Kind::List(&Kind::Message(&SKILL))),
        optional("supportsAuthenticatedExtendedCard", Kind::Flag),
        optional("signatures", Kind::Signatures),
        optional("iconUrl", LINK),
    ],
);

static PROVIDER: Message = message("AgentProvider", "5.5.1", &[required("url", LINK), required("organization", PROSE)]);

pub static CAPABILITIES: Message = message(
    "AgentCapabilities",
    "5.5.2",
    &[
        optional("streaming", Kind::Flag),
        optional("pushNotifications", Kind::Flag),
        optional("stateTransitionHistory", Kind::Flag),
        optional("extensions", Kind::List(&Kind::Message(&EXTENSION))),
    ],
);

static EXTENSION: Message = message(
    "AgentExtension",
    "5.5.2.1",
    &[required("uri", IDENTIFIER), DESCRIPTION, optional("required", Kind::Flag), optional("params", Kind::Open)],
);

pub static SKILL: Message = message(
    "AgentSkill",
    "5.5.4",
    &[
        required("id", IDENTIFIER),
        required("name", PROSE),
        required("description", PROSE),
        required("tags", Kind::List(&PROSE)),
        optional("examples", Kind::List(&PROSE)),
        optional("inputModes", MEDIA_TYPES),
        optional("outputModes", MEDIA_TYPES),
        optional("security", REQUIREMENTS),
    ],
);

pub static INTERFACE: Message = message(
    "AgentInterface",
    "5.5.5",
    &[required("url", ENDPOINT), required("transport", Kind::Text(Format::Binding))],
);

/// Each `type` of security scheme, in the order of the v1.0 `SecurityScheme` fields.
pub static SCHEMES: [(&str, &Message); 5] = [
    ("apiKey", &API_KEY),
    ("http", &HTTP_AUTH),
    ("oauth2", &OAUTH2),
    ("openIdConnect", &OPEN_ID_CONNECT),
    ("mutualTLS", &MUTUAL_TLS),
];

/// The message that a scheme's `type` names.
pub fn declared_scheme(scheme: &Json) -> Option<&'static Message> {
    let declared = scheme.get_str("type")?;
    SCHEMES.iter().find(|(name, _)| *name == declared).map(|(_, message)| *message)
}

pub static API_KEY: Message = message(
    "APIKeySecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("in", Kind::Text(Format::KeyLocation)), required("name", IDENTIFIER)],
);

static HTTP_AUTH: Message = message(
    "HTTPAuthSecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("scheme", IDENTIFIER), optional("bearerFormat", PROSE)],
);

static OAUTH2: Message = message(
    "OAuth2SecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("flows", Kind::Message(&FLOWS)), optional("oauth2MetadataUrl", AUTH_URL)],
);

static OPEN_ID_CONNECT: Message =
    message("OpenIdConnectSecurityScheme", "5.5.3", &[TYPE, DESCRIPTION, required("openIdConnectUrl", AUTH_URL)]);

pub static MUTUAL_TLS: Message = message("MutualTLSSecurityScheme", "5.5.3", &[TYPE, DESCRIPTION]);

static FLOWS: Message = message(
    "OAuthFlows",
    "5.5.3",
    &[
        optional("authorizationCode", Kind::Message(&AUTHORIZATION_CODE)),
        optional("clientCredentials", Kind::Message(&CLIENT_CREDENTIALS)),
        optional("implicit", Kind::Message(&IMPLICIT)),
        optional("password", Kind::Message(&PASSWORD)),
    ],
);

static AUTHORIZATION_CODE: Message = message(
    "AuthorizationCodeOAuthFlow",
    "5.5.3",
    &[required("authorizationUrl", AUTH_URL), required("tokenUrl", AUTH_URL), REFRESH_URL, required("scopes", SCOPES)],
);

static IMPLICIT: Message = message(
    "ImplicitOAuthFlow",
    "5.5.3",
    &[required("authorizationUrl", AUTH_URL), REFRESH_URL, required("scopes", SCOPES)],
);

const TOKEN_FLOW: &[Field] = &[required("tokenUrl", AUTH_URL), REFRESH_URL, required("scopes", SCOPES)];
static CLIENT_CREDENTIALS: Message = message("ClientCredentialsOAuthFlow", "5.5.3", TOKEN_FLOW);
static PASSWORD: Message = message("PasswordOAuthFlow", "5.5.3", TOKEN_FLOW);
