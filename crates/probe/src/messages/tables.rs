//! Every message that an agent sends: from `a2a.proto` of v1.0.1, and from the schema and the proto of 0.3.0.

use crate::model::WireForm::{self, LegacyRest, LegacyRpc, V1};
use Kind::{Any, Bytes, Flag, Integer, List, Message, Object, OneOf, Tagged, Text, Timestamp};
use Need::{Alternative, Identity, InLegacyRpc, Optional, Required, Written};

pub struct Table {
    pub name: &'static str,
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub need: Need,
    pub forms: &'static [WireForm],
}

#[derive(Clone, Copy)]
pub enum Kind {
    Any,
    Text,
    Flag,
    Integer,
    Bytes,
    Timestamp,
    Object,
    OneOf(fn(WireForm) -> &'static [&'static str]),
    List(&'static Kind),
    Message(&'static Table),
    /// This table, or over 0.3's JSON-RPC the one that `kind` names.
    Tagged(&'static Table, &'static [(&'static str, &'static Table)]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Optional,
    /// A client cannot use the message without it.
    Identity,
    /// Not empty in v1.0. The proto of 0.3 requires nothing.
    Required,
    /// Present even at its default.
    Written,
    InLegacyRpc,
    /// Exactly one of these is set.
    Alternative,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Text | Bytes | Timestamp | OneOf(_) => "a string",
            Flag => "a boolean",
            Integer => "a whole number",
            List(_) => "an array",
            Any | Object | Message(_) | Tagged(..) => "an object",
        }
    }
}

const fn field(name: &'static str, kind: Kind, need: Need) -> Field {
    Field { name, kind, need, forms: &[V1, LegacyRpc, LegacyRest] }
}

impl Field {
    const fn only(self, forms: &'static [WireForm]) -> Self {
        Self { forms, ..self }
    }
}

const METADATA: Field = field("metadata", Object, Optional);
const EXTENSIONS: Field = field("extensions", List(&Text), Optional);
const PARTS: Kind = List(&Message(&PART));

fn states(form: WireForm) -> &'static [&'static str] {
    macro_rules! proto {
        ($cancelled:literal) => {
            &[
                "TASK_STATE_SUBMITTED",
                "TASK_STATE_WORKING",
                "TASK_STATE_COMPLETED",
                "TASK_STATE_FAILED",
                $cancelled,
                "TASK_STATE_INPUT_REQUIRED",
                "TASK_STATE_REJECTED",
                "TASK_STATE_AUTH_REQUIRED",
            ]
        };
    }
    match form {
        V1 => proto!("TASK_STATE_CANCELED"),
        LegacyRest => proto!("TASK_STATE_CANCELLED"),
        LegacyRpc => &[
            "submitted",
            "working",
            "completed",
            "failed",
            "canceled",
            "input-required",
            "rejected",
            "auth-required",
            "unknown",
        ],
    }
}

fn roles(form: WireForm) -> &'static [&'static str] {
    if form == LegacyRpc { &["user", "agent"] } else { &["ROLE_USER", "ROLE_AGENT"] }
}

pub static TASK: Table = Table {
    name: "task",
    fields: &[
        field("id", Text, Identity),
        field("contextId", Text, InLegacyRpc),
        field("status", Message(&STATUS), Identity),
        field("artifacts", List(&Message(&ARTIFACT)), Optional),
        field("history", List(&Message(&MESSAGE)), Optional),
        METADATA,
    ],
};

static STATUS: Table = Table {
    name: "status",
    fields: &[
        field("state", OneOf(states), Identity),
        field("message", Message(&MESSAGE), Optional),
        field("timestamp", Timestamp, Optional),
    ],
};

static MESSAGE: Table = Table {
    name: "message",
    fields: &[
        field("messageId", Text, Required),
        field("contextId", Text, Optional),
        field("taskId", Text, Optional),
        field("role", OneOf(roles), Identity),
        field("parts", PARTS, Required).only(&[V1, LegacyRpc]),
        field("content", PARTS, Identity).only(&[LegacyRest]),
        field("referenceTaskIds", List(&Text), Optional),
        METADATA,
        EXTENSIONS,
    ],
};

static PART: Table = Table {
    name: "part",
    fields: &[
        field("text", Text, Alternative),
        field("raw", Bytes, Alternative).only(&[V1]),
        field("url", Text, Alternative).only(&[V1]),
        field("data", Any, Alternative).only(&[V1]),
        field("data", Object, Alternative).only(&[LegacyRpc, LegacyRest]),
        field("file", Message(&FILE), Alternative).only(&[LegacyRpc, LegacyRest]),
        field("filename", Text, Optional).only(&[V1]),
        field("mediaType", Text, Optional).only(&[V1]),
        METADATA,
    ],
};

static FILE: Table = Table {
    name: "file",
    fields: &[
        field("bytes", Text, Alternative).only(&[LegacyRpc]),
        field("uri", Text, Alternative).only(&[LegacyRpc]),
        field("fileWithBytes", Bytes, Alternative).only(&[LegacyRest]),
        field("fileWithUri", Text, Alternative).only(&[LegacyRest]),
        field("mimeType", Text, Optional),
        field("name", Text, Optional),
    ],
};

static ARTIFACT: Table = Table {
    name: "artifact",
    fields: &[
        field("artifactId", Text, Required),
        field("name", Text, Optional),
        field("description", Text, Optional),
        field("parts", PARTS, Required),
        METADATA,
        EXTENSIONS,
    ],
};

static STATUS_UPDATE: Table = Table {
    name: "status update",
    fields: &[
        field("taskId", Text, Identity),
        field("contextId", Text, Required),
        field("status", Message(&STATUS), Identity),
        field("final", Flag, InLegacyRpc).only(&[LegacyRpc, LegacyRest]),
        METADATA,
    ],
};

static ARTIFACT_UPDATE: Table = Table {
    name: "artifact update",
    fields: &[
        field("taskId", Text, Identity),
        field("contextId", Text, Required),
        field("artifact", Message(&ARTIFACT), Identity),
        field("append", Flag, Optional),
        field("lastChunk", Flag, Optional),
        METADATA,
    ],
};

pub const SENT: Kind = Tagged(
    &Table {
        name: "result",
        fields: &[field("task", Message(&TASK), Alternative), field("message", Message(&MESSAGE), Alternative)],
    },
    &[("task", &TASK), ("message", &MESSAGE)],
);

pub const EVENT: Kind = Tagged(
    &Table {
        name: "event",
        fields: &[
            field("task", Message(&TASK), Alternative),
            field("message", Message(&MESSAGE), Alternative),
            field("statusUpdate", Message(&STATUS_UPDATE), Alternative),
            field("artifactUpdate", Message(&ARTIFACT_UPDATE), Alternative),
        ],
    },
    &[("task", &TASK), ("message", &MESSAGE), ("status-update", &STATUS_UPDATE), ("artifact-update", &ARTIFACT_UPDATE)],
);

pub static TASK_PAGE: Table = Table {
    name: "page",
    fields: &[
        field("tasks", List(&Message(&TASK)), Written),
        field("nextPageToken", Text, Written),
        field("pageSize", Integer, Written),
        field("totalSize", Integer, Written),
    ],
};

static PUSH_CONFIG: Table = Table {
    name: "push configuration",
    fields: &[
        field("id", Text, Optional),
        field("taskId", Text, Optional).only(&[V1]),
        field("url", Text, Identity),
        field("token", Text, Optional),
        field("authentication", Message(&AUTHENTICATION), Optional),
    ],
};

static AUTHENTICATION: Table = Table {
    name: "authentication",
    fields: &[
        field("scheme", Text, Required).only(&[V1]),
        field("schemes", List(&Text), Required).only(&[LegacyRpc, LegacyRest]),
        field("credentials", Text, Optional),
    ],
};

static LEGACY_PUSH_CONFIG: Table = Table {
    name: "push configuration",
    fields: &[
        field("taskId", Text, Identity).only(&[LegacyRpc]),
        field("name", Text, Optional).only(&[LegacyRest]),
        field("pushNotificationConfig", Message(&PUSH_CONFIG), Identity),
    ],
};

static PUSH_PAGE: Table = Table {
    name: "page",
    fields: &[
        field("configs", List(&Message(&PUSH_CONFIG)), Optional).only(&[V1]),
        field("configs", List(&Message(&LEGACY_PUSH_CONFIG)), Optional).only(&[LegacyRest]),
        field("nextPageToken", Text, Optional),
    ],
};

pub fn push_config(form: WireForm) -> Kind {
    Message(if form == V1 { &PUSH_CONFIG } else { &LEGACY_PUSH_CONFIG })
}

pub fn push_configs(form: WireForm) -> Kind {
    const BARE_LIST: Kind = List(&Message(&LEGACY_PUSH_CONFIG));
    if form == LegacyRpc { BARE_LIST } else { Message(&PUSH_PAGE) }
}
