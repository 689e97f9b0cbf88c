//! The Agent Card of A2A 0.3.0, from `specification/json/a2a.json`. Frozen, like the v1 table.

use super::fields::*;
use crate::json::Json;

const REQUIREMENTS: FieldType = FieldType::List(&FieldType::Map(&FieldType::List(&IDENTIFIER)));
const TYPE: Field = required("type", IDENTIFIER);
const DESCRIPTION: Field = optional("description", PROSE);
const REFRESH_URL: Field = optional("refreshUrl", AUTH_URL);

pub const DEFAULT_VERSION: (&str, &str) = ("protocolVersion", "0.3.0");
pub const DEFAULT_TRANSPORT: (&str, &str) = ("preferredTransport", "JSONRPC");

/// Root fields that have a default, and that default.
pub const DEFAULTS: [(&str, &str); 2] = [DEFAULT_VERSION, DEFAULT_TRANSPORT];

pub static CARD: Message = message(
    "AgentCard",
    "5.5",
    &[
        required("name", IDENTIFIER),
        required("description", PROSE),
        required("url", ENDPOINT),
        // Required by the schema, but it has a default, and cards before 0.2.5 lack it.
        optional("protocolVersion", FieldType::Text(Format::ProtocolVersion)),
        optional("preferredTransport", FieldType::Text(Format::Binding)),
        optional("additionalInterfaces", FieldType::List(&FieldType::Message(&INTERFACE))),
        optional("provider", FieldType::Message(&PROVIDER)),
        required("version", FieldType::Text(Format::AgentVersion)),
        optional("documentationUrl", LINK),
        required("capabilities", FieldType::Message(&CAPABILITIES)),
        optional("securitySchemes", FieldType::Map(&FieldType::LegacyScheme)),
        optional("security", REQUIREMENTS),
        required("defaultInputModes", MEDIA_TYPES),
        required("defaultOutputModes", MEDIA_TYPES),
        required("skills", FieldType::List(&FieldType::Message(&SKILL))),
        optional("supportsAuthenticatedExtendedCard", FieldType::Flag),
        optional("signatures", FieldType::Signatures),
        optional("iconUrl", LINK),
    ],
);

static PROVIDER: Message = message("AgentProvider", "5.5.1", &[required("url", LINK), required("organization", PROSE)]);

pub static CAPABILITIES: Message = message(
    "AgentCapabilities",
    "5.5.2",
    &[
        optional("streaming", FieldType::Flag),
        optional("pushNotifications", FieldType::Flag),
        optional("stateTransitionHistory", FieldType::Flag),
        optional("extensions", FieldType::List(&FieldType::Message(&EXTENSION))),
    ],
);

static EXTENSION: Message = message(
    "AgentExtension",
    "5.5.2.1",
    &[
        required("uri", IDENTIFIER),
        DESCRIPTION,
        optional("required", FieldType::Flag),
        optional("params", FieldType::Open),
    ],
);

pub static SKILL: Message = message(
    "AgentSkill",
    "5.5.4",
    &[
        required("id", IDENTIFIER),
        required("name", PROSE),
        required("description", PROSE),
        required("tags", FieldType::List(&PROSE)),
        optional("examples", FieldType::List(&PROSE)),
        optional("inputModes", MEDIA_TYPES),
        optional("outputModes", MEDIA_TYPES),
        optional("security", REQUIREMENTS),
    ],
);

pub static INTERFACE: Message = message(
    "AgentInterface",
    "5.5.5",
    &[required("url", ENDPOINT), required("transport", FieldType::Text(Format::Binding))],
);

/// One `type` of security scheme.
pub struct SchemeType {
    pub name: &'static str,
    /// The v1.0 field that holds such a scheme.
    pub wrapper: &'static str,
    pub message: &'static Message,
}

pub static SCHEMES: [SchemeType; 5] = [
    SchemeType { name: "apiKey", wrapper: "apiKeySecurityScheme", message: &API_KEY },
    SchemeType { name: "http", wrapper: "httpAuthSecurityScheme", message: &HTTP_AUTH },
    SchemeType { name: "oauth2", wrapper: "oauth2SecurityScheme", message: &OAUTH2 },
    SchemeType { name: "openIdConnect", wrapper: "openIdConnectSecurityScheme", message: &OPEN_ID_CONNECT },
    SchemeType { name: "mutualTLS", wrapper: "mtlsSecurityScheme", message: &MUTUAL_TLS },
];

pub fn declared_type(scheme: &Json) -> Option<&'static SchemeType> {
    let declared = scheme.get_str("type")?;
    SCHEMES.iter().find(|known| known.name == declared)
}

/// The message that a scheme's `type` names.
pub fn declared_scheme(scheme: &Json) -> Option<&'static Message> {
    declared_type(scheme).map(|known| known.message)
}

pub static API_KEY: Message = message(
    "APIKeySecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("in", FieldType::Text(Format::KeyLocation)), required("name", IDENTIFIER)],
);

static HTTP_AUTH: Message = message(
    "HTTPAuthSecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("scheme", IDENTIFIER), optional("bearerFormat", PROSE)],
);

static OAUTH2: Message = message(
    "OAuth2SecurityScheme",
    "5.5.3",
    &[TYPE, DESCRIPTION, required("flows", FieldType::Message(&FLOWS)), optional("oauth2MetadataUrl", AUTH_URL)],
);

static OPEN_ID_CONNECT: Message =
    message("OpenIdConnectSecurityScheme", "5.5.3", &[TYPE, DESCRIPTION, required("openIdConnectUrl", AUTH_URL)]);

pub static MUTUAL_TLS: Message = message("MutualTLSSecurityScheme", "5.5.3", &[TYPE, DESCRIPTION]);

static FLOWS: Message = message(
    "OAuthFlows",
    "5.5.3",
    &[
        optional("authorizationCode", FieldType::Message(&AUTHORIZATION_CODE)),
        optional("clientCredentials", FieldType::Message(&CLIENT_CREDENTIALS)),
        optional("implicit", FieldType::Message(&IMPLICIT)),
        optional("password", FieldType::Message(&PASSWORD)),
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
