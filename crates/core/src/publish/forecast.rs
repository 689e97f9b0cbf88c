//! Whether the official SDKs will accept a signed card. `interop/` holds this to the SDKs themselves.

use crate::card::Card;
use crate::json::Json;
use crate::report::{Finding, Report, Shape};
use crate::rules::{fields, signing};
use crate::text;

pub struct SdkForecast {
    pub sdk: &'static str,
    /// Why it will refuse the signature, and what to change.
    pub refusal: Option<String>,
    pub caveat: Option<&'static str>,
}

/// Protobuf's limit of 100 messages is 48 levels of `params`, below four of the card.
const PYTHON_DEPTH: usize = 52;

fn depth(node: &Json) -> usize {
    let children = node.items().iter().chain(node.members().iter().map(|member| &member.value));
    children.map(|child| 1 + depth(child)).max().unwrap_or(0)
}

pub fn forecasts(card: Card, report: &Report) -> Vec<SdkForecast> {
    let describe = |finding: &Finding| format!("{} {}", finding.message, finding.fix);
    let first_of = |rules: &[&str]| report.findings.iter().find(|finding| rules.contains(&&*finding.rule));
    let other_bytes = first_of(&[signing::SDK_REFUSES.id]).map(describe);
    let unreadable =
        |rules| first_of(rules).map(|finding| format!("At {}: {}", text::quote(&finding.pointer), describe(finding)));
    if card.shape == Shape::Legacy {
        let refusal = unreadable(&[fields::WRONG_TYPE.id, fields::MISSING.id]).or(other_bytes);
        let too_old = "They leave the root `url` out of their payload. Replace it with `supportedInterfaces`.";
        return vec![
            SdkForecast { sdk: "a2a-sdk 0.3 (Python)", refusal, caveat: None },
            SdkForecast { sdk: "a2a-sdk 1.x (Python)", refusal: Some(too_old.into()), caveat: None },
            SdkForecast { sdk: "@a2a-js/sdk 1.x", refusal: Some(too_old.into()), caveat: None },
        ];
    }
    let refusal = other_bytes.or(unreadable(&[fields::WRONG_TYPE.id, fields::ONE_OF.id]));
    let mut has_proto_member = false;
    card.root.each_value(&mut |name, _| has_proto_member |= name == Some("__proto__"));
    let in_javascript =
        refusal.clone().or(has_proto_member.then(|| "It drops a member named `__proto__`. Rename that member.".into()));
    let too_deep = (depth(card.root) > PYTHON_DEPTH)
        .then(|| "Its parser gives up on `params` nested this deeply. Flatten them.".into());
    let resolver =
        "Its default card resolver loses `securitySchemes` and then refuses; clients must verify the card's JSON.";
    let caveat = (in_javascript.is_none() && !card.schemes().is_empty()).then_some(resolver);
    vec![
        SdkForecast { sdk: "a2a-sdk 1.x (Python)", refusal: refusal.or(too_deep), caveat: None },
        SdkForecast { sdk: "@a2a-js/sdk 1.x", refusal: in_javascript, caveat },
    ]
}
