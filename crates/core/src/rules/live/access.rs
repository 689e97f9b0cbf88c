//! Whom the agent lets in.

use crate::rules::prelude::*;

pub static AUTH_ENFORCED: Rule = Rule {
    id: "probe-auth-enforced",
    severity: High,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.4, §13.1; 0.3 §4.4"),
    summary: "The card or each of its skills requires credentials, and an operation is served without them.",
    fix: "Enforce the requirement on every method and binding, or remove it from the card.",
    example: in_words("`SendMessage` without a token starts a task.", "It gets 401."),
    check: Live(LiveCheck { tck: Some("AUTH-SERVER-002"), is_required: true, operation: None }),
    ..USUAL
};

pub static AUTH_VERIFIED: Rule = Rule {
    id: "probe-auth-verified",
    severity: High,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.2, §7.4; 0.3 §4.4"),
    summary: "An operation is served with a made-up credential, or with a JWT whose signature is broken or absent.",
    fix: "Verify each credential: look the key up, or check the token's signature, issuer and audience.",
    example: in_words("Any `Authorization` header is let in.", "A token that the agent did not issue gets 401."),
    check: Live(LiveCheck { tck: Some("AUTH-SCOPE-001"), is_required: true, operation: None }),
    ..USUAL
};

pub static AUTH_HIDES_TASKS: Rule = Rule {
    id: "probe-auth-hides-tasks",
    severity: Medium,
    effect: Trust,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §3.3.2, §13.1"),
    summary: "A caller without credentials can tell a real task from one that does not exist.",
    fix: "Check the credentials before looking for the task.",
    example: in_words("A real task gets 403, and an unknown one 401.", "Both get 401."),
    check: Live(LiveCheck { tck: Some("AUTH-SCOPE-003"), is_required: true, operation: None }),
    ..USUAL
};

pub static AUTH_DECLARED: Rule = Rule {
    id: "probe-auth-declared",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.3; 0.3 §4.3"),
    summary: "The agent demands credentials that its card does not declare, so clients send none.",
    fix: "Declare the scheme in `securitySchemes`, and require it.",
    example: in_words(
        "The card has no scheme, and the agent answers 401.",
        "The card requires the bearer scheme that the agent checks.",
    ),
    check: Live(LiveCheck { tck: None, is_required: true, operation: None }),
    ..USUAL
};

pub static CREDENTIALS: Rule = Rule {
    id: "probe-credentials-accepted",
    severity: High,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §7.4; 0.3 §4.4"),
    summary: "The agent refused the credentials that were given, so nothing behind them was checked.",
    fix: "Give valid credentials. Every binding must accept the same ones.",
    example: in_words("An expired bearer token.", "A current one."),
    check: Live(LiveCheck { tck: Some("BIND-EQUIV-004"), is_required: true, operation: None }),
    ..USUAL
};

pub static AUTH_METADATA: Rule = Rule {
    id: "probe-auth-metadata",
    severity: Medium,
    effect: Availability,
    scope: Scope::Probed,
    basis: Cites("A2A 1.0 §4.5.4, §4.5.5; RFC 8414"),
    summary: "The OAuth or OpenID metadata that the card names is missing, or gives other endpoints than the card.",
    fix: "Copy the URLs from the authorization server's own metadata.",
    example: in_words("`tokenUrl` is on the old login host.", "It is the `token_endpoint` of the metadata."),
    check: Live(LiveCheck { tck: None, is_required: true, operation: None }),
    ..USUAL
};
