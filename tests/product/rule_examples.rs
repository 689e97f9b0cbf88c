//! Every rule is tripped, and nearly missed while it really runs.

use crate::support::*;
use a2a_evidence::Report;
use a2a_evidence::report::probe::{CheckStatus, Contact};
use a2a_evidence::report::{Certificate, Finding};
use a2a_evidence_core::capture::probe::{Observed, Probe, ProbedInterface};
use a2a_evidence_core::evidence::{bundle, replay::replay};
use a2a_evidence_core::lock::{Lock, Review};
use a2a_evidence_core::rules::{Catalogue, Rule, Scope};
use jiff::SignedDuration;

/// The card of a rule whose example is a card fragment.
pub fn fragment_scene(rule: &Rule, fragment: &str) -> Scene {
    let base = if rule.scope == Scope::Legacy { legacy_card() } else { card() };
    let scene = Scene::of(&patched(base, serde_json::from_str(&format!("{{{fragment}}}")).unwrap()));
    if matches!(rule.scope, Scope::Published | Scope::Public | Scope::AnyHostAllowed) {
        scene.published()
    } else {
        scene
    }
}

/// An inspection that trips the rule, or one that nearly does.
fn example(rule: &Rule, is_bad: bool) -> Report {
    let own_words = if is_bad { rule.example.bad } else { rule.example.good };
    if rule.example.is_card_fragment {
        return fragment_scene(rule, own_words).judge();
    }
    let scene = match rule.scope {
        Scope::Document | Scope::ValidSyntax | Scope::Parsed => Scene::of_text(own_words),
        Scope::Probed | Scope::ExtendedCard => probed(rule, is_bad),
        Scope::Replayed => return replayed(is_bad),
        _ => signing(rule.id, is_bad)
            .or_else(|| delivery(rule.id, is_bad))
            .or_else(|| comparison(rule.id, is_bad))
            .or_else(|| policy(rule.id, is_bad))
            .unwrap_or_else(|| panic!("{} has no example", rule.id)),
    };
    scene.judge()
}

fn pick<T>(is_bad: bool, bad: T, good: T) -> T {
    if is_bad { bad } else { good }
}

fn signing(id: &str, is_bad: bool) -> Option<Scene> {
    let (signer, other) = (Signer::es256(), Signer::new("ES256", "k2"));
    let keys = key_set(&[&signer]);
    let with_keys = |card: Value| Scene::of(&card).keys(&keys);
    let under = |bad, good| with_keys(signer.sign(card(), pick(is_bad, bad, good)));
    let signed = |bad, good| with_keys(signer.sign(card_with(pick(is_bad, bad, good)), json!({})));
    let jku = |host| json!({"jku": format!("https://{host}{KEYS_PATH}")});
    // The card has `members`, and its signature is over the card with `as_signed`.
    let over = |members: Value, as_signed: Value| {
        let payload = card_with(pick(is_bad, as_signed, members.clone()));
        with_keys(signer.sign_as(card_with(members), &payload, json!({})))
    };
    let genuine = signer.sign(card(), json!({}));
    Some(match id {
        "signature-absent" => Scene::of(&pick(is_bad, card(), genuine)),
        "signature-invalid" => over(json!({}), json!({"name": "Another"})),
        "signature-partial" => over(json!({"x-note": "unsigned"}), json!({})),
        "signature-other-profile" => over(json!({"description": ""}), json!({"description": null})),
        "signature-not-accepted" => under(json!({"alg": "HS256"}), json!({})),
        "signature-typ" => under(json!({"typ": "JWT"}), json!({})),
        "key-unavailable" => under(json!({"kid": "k2"}), json!({})),
        "key-not-locatable" => under(json!({}), jku("agent.example.com")),
        "jku-foreign" => under(jku("keys.example.net"), jku("agent.example.com")).published(),
        "requirement-possibly-removed" => signed(json!({"securityRequirements": null}), json!({})),
        "number-imprecise" => signed(json!({"x-serial": 9_007_199_254_740_993_u64}), json!({"x-serial": 1})),
        "signature-sdk-incompatible" => signed(json!({"description": ""}), json!({})),
        "signature-stale" => {
            let earlier = signer.sign(card_with(pick(is_bad, json!({"version": "0.1"}), json!({}))), json!({}));
            with_keys(other.sign(card_with(json!({"signatures": earlier["signatures"]})), json!({})))
                .keys(&key_set(&[&signer, &other]))
        }
        "key-private-published" => {
            Scene::of(&genuine).published().fetched_keys(&pick(is_bad, json!({"keys": [signer.private_jwk()]}), keys))
        }
        "key-other-origin" => {
            let host = pick(is_bad, "cdn.example.net", "agent.example.com");
            let moved = format!("https://{host}/card.json").parse().unwrap();
            Scene::of(&genuine).served(|delivery| delivery.redirects.push(moved)).fetched_keys(&keys)
        }
        "signature-required" => with_keys(pick(is_bad, card(), genuine)),
        "signature-expected" | "pin-not-applied" => {
            let port = if is_bad && id == "pin-not-applied" { ":8443" } else { "" };
            let pin =
                format!("[[pins]]\norigin = '{}{port}'\nthumbprints = ['{}']", Scene::ORIGIN, signer.thumbprint());
            Scene::of(&pick(is_bad, card(), genuine)).published().fetched_keys(&keys).policy(&pin)
        }
        _ => return None,
    })
}

fn delivery(id: &str, is_bad: bool) -> Option<Scene> {
    let plain = Scene::of(&card());
    let header = |name: &str, bad: &str, good: &str| {
        plain.clone().served(|delivery| _ = delivery.headers.insert(name.into(), pick(is_bad, bad, good).into()))
    };
    Some(match id {
        "content-type" => header("content-type", "text/plain", "application/json; charset=utf-8"),
        "caching-headers" if is_bad => {
            plain.served(|delivery| delivery.headers.retain(|name, _| name == "content-type"))
        }
        "caching-headers" => plain.served(|_| ()),
        "served-byte-order-mark" => {
            Scene::of_text(&format!("{}{}", pick(is_bad, "\u{feff}", ""), card())).served(|_| ())
        }
        "served-plain-http" => plain.published_at(pick(is_bad, "http://agent.example.com/", Scene::ORIGIN)),
        "path-deprecated" => {
            plain.published_at(&format!("{}{}", Scene::ORIGIN, pick(is_bad, "/.well-known/agent.json", CARD_PATH)))
        }
        "redirect-cross-origin" => {
            let next = pick(is_bad, "https://cdn.example.net/card.json", "https://agent.example.com/v2/card.json");
            plain.served(|delivery| delivery.redirects.push(next.parse().unwrap()))
        }
        "certificate-expiring" => {
            let day = |days: i64| Scene::NOW + SignedDuration::from_hours(24 * days);
            let certificate = Certificate::new(String::new(), day(pick(is_bad, -87, -3)), day(3));
            plain.served(|delivery| delivery.certificate = Some(certificate))
        }
        _ => return None,
    })
}

fn comparison(id: &str, is_bad: bool) -> Option<Scene> {
    let changed = |members| if is_bad { card_with(members) } else { card() };
    let since_baseline = |members| Scene::of(&changed(members)).baseline(&card());
    let beside = |members| {
        let mut scene = Scene::of(&card()).served(|_| ());
        scene.capture.other_version = Some(Scene::of(&changed(members)).served(|_| ()).capture.card);
        scene
    };
    Some(match id {
        "baseline-security" => since_baseline(json!({"securityRequirements": null})),
        "baseline-breaking" => since_baseline(json!({"skills": []})),
        "baseline-review" => since_baseline(json!({"description": "Something new."})),
        "baseline-harmless" => since_baseline(json!({"version": "9.9.9"})),
        "lock-entry-missing" => {
            let (mut scene, mut lock) = (Scene::of(&card()), Lock::default());
            if let Review::New(entry) =
                lock.review(pick(is_bad, "other.json", "card.json"), scene.clone().inspect().collected())
            {
                lock.approve(entry);
            }
            lock.apply(Some("card.json"), &mut scene.capture, true);
            scene
        }
        "catalog-publisher-mismatch" => {
            let mut scene = Scene::of(&card()).published();
            scene.capture.publisher = Some(pick(is_bad, "ample.com", "example.com").into());
            scene
        }
        "other-version-fails" => beside(json!({"name": null})),
        "other-version-differs" => beside(json!({"securityRequirements": null})),
        _ => return None,
    })
}

fn policy(id: &str, is_bad: bool) -> Option<Scene> {
    let waiver = |rule, year| format!("waivers = [{{ rule = '{rule}', reason = 'known', expires = {year}-01-31 }}]");
    let toml = match id {
        "endpoint-host-not-allowed" => format!("allowed_endpoint_hosts = ['*.example.{}']", pick(is_bad, "net", "com")),
        "score-below-minimum" => format!("minimum_scores.trust = {}", pick(is_bad, 80, 50)),
        "waiver-expired" => waiver("signature-absent", pick(is_bad, 2020, 2099)),
        "waiver-unused" => waiver(pick(is_bad, "endpoint-plain-http", "signature-absent"), 2099),
        _ => return None,
    };
    Some(Scene::of(&card()).policy(&toml))
}

/// `probing.rs` also gives each live check a broken agent.
fn probed(rule: &Rule, is_bad: bool) -> Scene {
    let status = pick(is_bad, CheckStatus::Fail, CheckStatus::Pass);
    let checks = vec![Observed { id: rule.id.into(), status, detail: "Seen.".into(), duration_ms: 1 }];
    let [url, binding, version] = [Scene::ORIGIN, "JSONRPC", "1.0"].map(String::from);
    let interface = ProbedInterface { endpoint: 0, url, binding, version, contact: Contact::SpeaksA2a, checks };
    let extended = pick(is_bad && rule.scope == Scope::ExtendedCard, card_with(json!({"skills": null})), card());
    let mut scene = Scene::of(&card()).served(|_| ());
    scene.capture.probe = Some(Probe { interfaces: vec![interface], extended_card: Some(extended.to_string().into()) });
    scene
}

fn replayed(is_bad: bool) -> Report {
    let mut stored: Value = serde_json::from_str(&Scene::of(&card()).inspect().bundle().unwrap()).unwrap();
    stored["report"]["decision"] = pick(is_bad, "fail", "pass").into();
    replay(bundle::read(stored.to_string().as_bytes()).unwrap(), &Default::default(), None).report
}

#[test]
fn every_rule_is_tripped_and_nearly_missed() {
    let mut wrong = Vec::new();
    for rule in Catalogue::default().rules() {
        for is_bad in [true, false] {
            let report = example(&rule, is_bad);
            // A faithful replay is the stored report to the byte, so it cannot list the rule that compared them.
            let ran = report.ran(rule.id) || rule.scope == Scope::Replayed;
            if !ran || report.findings.iter().any(|finding| finding.rule == rule.id) != is_bad {
                let found: Vec<_> = report.findings.iter().map(|finding| &finding.rule).collect();
                wrong.push(format!("{}, bad: {is_bad}, ran: {ran}, {found:?}", rule.id));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_bad_card_fragment_gives_exactly_its_finding_and_a_good_one_passes() {
    for rule in Catalogue::default().rules().filter(|rule| rule.example.is_card_fragment) {
        let is_a_note = |finding: &Finding| ["signature-absent", "authentication-none"].contains(&&*finding.rule);
        let mut findings = example(&rule, true).findings;
        findings.retain(|finding| finding.rule == rule.id || !is_a_note(finding));
        std::assert_matches!(&findings[..], [only] if only.severity == rule.severity, "{}", rule.id);
        assert!(example(&rule, false).findings.iter().all(|finding| !finding.blocking), "{}", rule.id);
    }
}
