//! What people write in place of the specification's own words.

use crate::json::{Json, Value};

/// The media type that a short name can only mean.
pub fn media_type_called(name: &str) -> Option<&'static str> {
    const NAMES: [(&str, &str); 6] = [
        ("text", "text/plain"),
        ("json", "application/json"),
        ("markdown", "text/markdown"),
        ("html", "text/html"),
        ("csv", "text/csv"),
        ("pdf", "application/pdf"),
    ];
    NAMES.into_iter().find(|(short, _)| short.eq_ignore_ascii_case(name)).map(|(_, media_type)| media_type)
}

/// The one that it probably means.
pub fn media_type_suggested_by(name: &str) -> Option<&'static str> {
    match name {
        "data" => Some("application/json"),
        "file" => Some("application/octet-stream"),
        "image" => Some("image/*"),
        "audio" => Some("audio/*"),
        "video" => Some("video/*"),
        _ => None,
    }
}

/// The flag that a string or number stands for, as Pydantic reads them.
pub fn flag_meant_by(value: &Json) -> Option<bool> {
    match &value.value {
        Value::String(text) if text.len() <= 5 => match &*text.to_ascii_lowercase() {
            "true" | "yes" | "on" | "1" | "t" | "y" => Some(true),
            "false" | "no" | "off" | "0" | "f" | "n" => Some(false),
            _ => None,
        },
        _ => value.as_f64().filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
    }
}

/// Fields of drafts, and fields in the wrong object: the object, the name, and the capability that is meant.
pub const MISPLACED_CAPABILITIES: [(&str, &str, &str); 7] = [
    ("AgentCard", "supportsExtendedAgentCard", "extendedAgentCard"),
    ("AgentCard", "extendedAgentCard", "extendedAgentCard"),
    ("AgentCard", "extensions", "extensions"),
    ("AgentCard", "streaming", "streaming"),
    ("AgentCard", "pushNotifications", "pushNotifications"),
    ("AgentCapabilities", "supportsExtendedAgentCard", "extendedAgentCard"),
    ("AgentCapabilities", "supportsAuthenticatedExtendedCard", "extendedAgentCard"),
];

/// Root members of drafts and of other formats, and what does their job.
pub const SUPERSEDED: [(&str, &str); 5] = [
    ("interfaces", "supportedInterfaces"),
    ("endpoints", "supportedInterfaces"),
    ("endpoint", "supportedInterfaces"),
    ("protocolVersions", "supportedInterfaces"),
    ("supportedVersions", "supportedInterfaces"),
];

/// Root members in which publishers put a signature that no A2A client looks for.
pub const SIGNATURE_MEMBERS: [&str; 6] =
    ["signature", "jws", "proof", "x-signature", "cardSignature", "agentCardSignature"];
