//! An inspection that is judged in this process, at a fixed time.

use super::{CARD_PATH, KEYS_PATH, Value};
use a2a_evidence::{Baseline, Collected, Inspection, KeySet, Policy, Report, Timestamp, Url};
use a2a_evidence_core::capture::{Capture, Delivery};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::SourceKind;
use a2a_evidence_core::signature::KeyRetrieval;

#[derive(Clone)]
pub struct Scene {
    pub capture: Capture,
    pub policy: Policy,
}

impl Scene {
    pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
    pub const ORIGIN: &str = "https://agent.example.com";

    pub fn of(card: &Value) -> Self {
        Self::of_text(&format!("{card:#}"))
    }

    pub fn of_text(text: &str) -> Self {
        Self { capture: Capture::of_bytes("card.json", text.into(), Self::NOW), policy: Policy::default() }
    }

    pub fn published_at(mut self, url: &str) -> Self {
        self.capture.requested_url = Some(url.parse().unwrap());
        self
    }

    pub fn published(self) -> Self {
        self.published_at(&format!("{}{CARD_PATH}", Self::ORIGIN))
    }

    /// Retrieved from the usual URL, with faultless headers, and then changed by `change`.
    pub fn served(self, change: impl FnOnce(&mut Delivery)) -> Self {
        let mut scene = self.published();
        let headers = [("content-type", "application/json"), ("cache-control", "max-age=300"), ("etag", "\"1\"")];
        let mut delivery = Delivery {
            url: scene.capture.requested_url.clone().unwrap(),
            redirects: Vec::new(),
            headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
            peer: None,
            certificate: None,
        };
        change(&mut delivery);
        (scene.capture.target, scene.capture.kind) = (delivery.url.to_string(), SourceKind::Url);
        scene.capture.card.as_mut().unwrap().delivery = Some(delivery);
        scene
    }

    pub fn keys(mut self, keys: &Value) -> Self {
        self.capture.supplied_keys = Some(KeySet::supplied(keys.to_string().into()).unwrap().into());
        self
    }

    /// Found at the well-known path of the card's own origin.
    pub fn fetched_keys(mut self, keys: &Value) -> Self {
        let url: Url = self.capture.card_url().unwrap().join(KEYS_PATH).unwrap();
        let result = Ok(KeySet::fetched(keys.to_string().into()).unwrap().into());
        self.capture.key_sets.push(KeyRetrieval { url_sha256: sha256_hex(url.as_str().as_bytes()), result });
        self
    }

    pub fn baseline(mut self, card: &Value) -> Self {
        self.capture.baseline = Some(Baseline::read(card.to_string().into(), &self.policy).unwrap().into());
        self
    }

    pub fn policy(self, toml: &str) -> Self {
        Self { policy: Policy::from_toml(toml, "policy.toml", &|_| Err("no file".into())).unwrap(), ..self }
    }

    pub fn inspect(self) -> Inspection {
        Collected { capture: self.capture, policy: self.policy.into() }.judge()
    }

    pub fn judge(self) -> Report {
        self.inspect().into_report()
    }
}
