//! The Agent Card of A2A v1.0.1, from `specification/a2a.proto`.
//!
//! Released signature profiles read this table, so it is frozen. A new specification gets a
//! new table.

use super::fields::*;

const REQUIREMENTS: FieldType = FieldType::List(&FieldType::Message(&REQUIREMENT));

pub static CARD: Message = message(
    "AgentCard",
    "4.4.1",
    &[
        required("name", IDENTIFIER),
        required("description", PROSE),
        required("supportedInterfaces", FieldType::List(&FieldType::Message(&INTERFACE))),
        optional("provider", FieldType::Message(&PROVIDER)),
        required("version", FieldType::Text(Format::AgentVersion)),
        optional("documentationUrl", LINK),
        required("capabilities", FieldType::Message(&CAPABILITIES)),
        implicit("securitySchemes", FieldType::Map(&FieldType::Message(&SCHEME))),
        implicit("securityRequirements", REQUIREMENTS),
        required("defaultInputModes", MEDIA_TYPES),
        required("defaultOutputModes", MEDIA_TYPES),
        required("skills", FieldType::List(&FieldType::Message(&SKILL))),
        implicit("signatures", FieldType::Signatures),
        optional("iconUrl", LINK),
    ],
);

pub static PROVIDER: Message =
    message("AgentProvider", "4.4.2", &[required("url", LINK), required("organization", PROSE)]);

pub static CAPABILITIES: Message = message(
    "AgentCapabilities",
    "4.4.3",
    &[
        optional("streaming", FieldType::Flag),
        optional("pushNotifications", FieldType::Flag),
        implicit("extensions", FieldType::List(&FieldType::Message(&EXTENSION))),
        optional("extendedAgentCard", FieldType::Flag),
    ],
);

pub static EXTENSION: Message = message(
    "AgentExtension",
    "4.4.4",
    &[
        implicit("uri", IDENTIFIER),
        implicit("description", PROSE),
        implicit("required", FieldType::Flag),
        optional("params", FieldType::Open),
    ],
);

pub static SKILL: Message = message(
    "AgentSkill",
    "4.4.5",
    &[
        required("id", IDENTIFIER),
        required("name", PROSE),
        required("description", PROSE),
        required("tags", FieldType::List(&PROSE)),
        implicit("examples", FieldType::List(&PROSE)),
        implicit("inputModes", MEDIA_TYPES),
        implicit("outputModes", MEDIA_TYPES),
        implicit("securityRequirements", REQUIREMENTS),
    ],
);

pub static INTERFACE: Message = message(
    "AgentInterface",
    "4.4.6",
    &[
        required("url", ENDPOINT),
        required("protocolBinding", FieldType::Text(Format::Binding)),
        implicit("tenant", IDENTIFIER),
        required("protocolVersion", FieldType::Text(Format::ProtocolVersion)),
    ],
);

pub static REQUIREMENT: Message =
    message("SecurityRequirement", "4.4.1", &[implicit("schemes", FieldType::Map(&FieldType::Message(&SCOPE_LIST)))]);

pub static SCOPE_LIST: Message = message("StringList", "4.4.1", &[implicit("list", FieldType::List(&IDENTIFIER))]);

pub static SCHEME: Message = one_of(
    "SecurityScheme",
    "4.5.1",
    &[
        optional("apiKeySecurityScheme", FieldType::Message(&API_KEY)),
        optional("httpAuthSecurityScheme", FieldType::Message(&HTTP_AUTH)),
        optional("oauth2SecurityScheme", FieldType::Message(&OAUTH2)),
        optional("openIdConnectSecurityScheme", FieldType::Message(&OPEN_ID_CONNECT)),
        optional("mtlsSecurityScheme", FieldType::Message(&MUTUAL_TLS)),
    ],
);

static API_KEY: Message = message(
    "APIKeySecurityScheme",
    "4.5.2",
    &[
        implicit("description", PROSE),
        required("location", FieldType::Text(Format::KeyLocation)),
        required("name", IDENTIFIER),
    ],
);

static HTTP_AUTH: Message = message(
    "HTTPAuthSecurityScheme",
    "4.5.3",
    &[implicit("description", PROSE), required("scheme", IDENTIFIER), implicit("bearerFormat", PROSE)],
);

static OAUTH2: Message = message(
    "OAuth2SecurityScheme",
    "4.5.4",
    &[
        implicit("description", PROSE),
        required("flows", FieldType::Message(&FLOWS)),
        implicit("oauth2MetadataUrl", AUTH_URL),
    ],
);

static OPEN_ID_CONNECT: Message = message(
    "OpenIdConnectSecurityScheme",
    "4.5.5",
    &[implicit("description", PROSE), required("openIdConnectUrl", AUTH_URL)],
);

static MUTUAL_TLS: Message = message("MutualTlsSecurityScheme", "4.5.6", &[implicit("description", PROSE)]);

pub static FLOWS: Message = one_of(
    "OAuthFlows",
    "4.5.7",
    &[
        optional("authorizationCode", FieldType::Message(&AUTHORIZATION_CODE)),
        optional("clientCredentials", FieldType::Message(&CLIENT_CREDENTIALS)),
        optional("implicit", FieldType::Message(&IMPLICIT)),
        optional("password", FieldType::Message(&PASSWORD)),
        optional("deviceCode", FieldType::Message(&DEVICE_CODE)),
    ],
);

static AUTHORIZATION_CODE: Message = message(
    "AuthorizationCodeOAuthFlow",
    "4.5.8",
    &[
        required("authorizationUrl", AUTH_URL),
        required("tokenUrl", AUTH_URL),
        implicit("refreshUrl", AUTH_URL),
        required("scopes", SCOPES),
        implicit("pkceRequired", FieldType::Flag),
    ],
);

static CLIENT_CREDENTIALS: Message = message(
    "ClientCredentialsOAuthFlow",
    "4.5.9",
    &[required("tokenUrl", AUTH_URL), implicit("refreshUrl", AUTH_URL), required("scopes", SCOPES)],
);

static IMPLICIT: Message = message(
    "ImplicitOAuthFlow",
    "4.5.7",
    &[implicit("authorizationUrl", AUTH_URL), implicit("refreshUrl", AUTH_URL), implicit("scopes", SCOPES)],
);

static PASSWORD: Message = message(
    "PasswordOAuthFlow",
    "4.5.7",
    &[implicit("tokenUrl", AUTH_URL), implicit("refreshUrl", AUTH_URL), implicit("scopes", SCOPES)],
);

static DEVICE_CODE: Message = message(
    "DeviceCodeOAuthFlow",
    "4.5.10",
    &[
        required("deviceAuthorizationUrl", AUTH_URL),
        required("tokenUrl", AUTH_URL),
        implicit("refreshUrl", AUTH_URL),
        required("scopes", SCOPES),
    ],
);
