//! The library, through the items at its root.

use crate::support::*;
use a2a_evidence::report::Decision;
use a2a_evidence::{Baseline, Code, Inspector, KeySet, Policy, Reason, Target, Timestamp, Verdict, parse_url};

#[test]
fn bytes_with_an_origin_and_a_time_get_its_pins_as_of_then() {
    let signer = Signer::es256();
    let keys = json!({"keys": [patched(signer.jwk(), json!({"exp": 1_800_000_000}))]}).to_string();
    let pin = "[[pins]]\norigin = 'https://agent.example.com'\nkeys = 'keys.json'";
    let policy = Policy::from_toml(pin, "gateway", &|_| Ok(keys.clone().into())).unwrap();
    let inspector = Inspector { policy: policy.into(), ..Inspector::default() };
    let inspect = |card: &Value, second| {
        let target =
            Target::bytes("card", card.to_string().as_bytes()).published_at(parse_url("agent.example.com").unwrap());
        inspector.inspect_offline(&target.at(Timestamp::from_second(second).unwrap()))
    };
    let signed = signer.sign(card(), json!({}));
    let report = inspect(&signed, 1_700_000_000);
    assert_eq!((report.verdict(), report.source.retrieved_at.as_second()), (Some(Verdict::Verified), 1_700_000_000));
    assert_eq!(inspect(&signed, 1_900_000_000).signature.unwrap().signatures[0].code, Some(Code::KeyExpired));
    assert_eq!(inspect(&card(), 1_700_000_000).decision, Some(Decision::Fail));
}

#[test]
fn an_offline_inspection_opens_no_socket_and_names_no_flag() {
    let server = signed_origin(&Signer::es256());
    let url = parse_url(&server.url("")).unwrap();
    let signed = Signer::es256().sign(card(), json!({})).to_string();
    let inspector = Inspector { policy: Policy::default().requiring_signature().into(), ..Inspector::default() };
    let reports = [
        Target::trusted(url.clone()),
        Target::bytes("card", signed.as_bytes()).published_at(url),
        Target::bytes("card", signed.as_bytes()),
    ]
    .map(|target| inspector.inspect_offline(&target));
    assert_eq!(reports[0].incomplete.as_ref().unwrap().reason, Reason::Offline);
    assert!(
        reports
            .iter()
            .all(|report| report.decision != Some(Decision::Pass) && !json!(report).to_string().contains("`--"))
    );
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_bundle_of_one_inspection_is_the_baseline_of_the_next() {
    let signer = Signer::es256();
    let keys = Some(KeySet::supplied(key_set(&[&signer]).to_string().into()).unwrap().into());
    let first = Inspector { keys, ..Inspector::default() };
    let signed = |members| signer.sign(card_with(members), json!({})).to_string().into_bytes();
    let bundle = first.collect_offline(&Target::bytes("card", &signed(json!({})))).judge().bundle().unwrap();
    let baseline = Some(Baseline::read(bundle.into(), &first.policy).unwrap().into());
    let next = Inspector { baseline, ..Inspector::default() };
    assert_eq!(next.inspect_bytes("card", &signed(json!({"version": "3.0.0"}))).decision, Some(Decision::Pass));
    assert_eq!(next.inspect_bytes("card", &signed(json!({"name": "Another"}))).decision, Some(Decision::Fail));
}

#[test]
fn a_url_that_no_pin_could_apply_to_is_no_origin() {
    let target =
        Target::bytes("card", card().to_string().as_bytes()).published_at("agent.example.com:443".parse().unwrap());
    assert_eq!(Inspector::default().inspect_offline(&target).incomplete.unwrap().reason, Reason::InvalidTarget);
    let with_password = Target::trusted(parse_url("https://user:hunter2@example.com").unwrap());
    assert!(!format!("{with_password:?}").contains("hunter2"));
}

#[test]
fn a_baseline_that_a_pin_verified_brings_that_key() {
    let signer = Signer::es256();
    let pin = "[[pins]]\norigin = 'https://agent.example.com'\nkeys = 'keys.json'";
    let policy = Policy::from_toml(pin, "own", &|_| Ok(key_set(&[&signer]).to_string().into())).unwrap();
    let bundle = Scene { policy, ..Scene::of(&signer.sign(card(), json!({}))).published() }.inspect().bundle().unwrap();
    let baseline = Some(Baseline::read(bundle.into(), &Policy::default()).unwrap().into());
    let report = Inspector { baseline, ..Inspector::default() }.inspect_bytes("card", card().to_string().as_bytes());
    assert!(report.findings.iter().any(|finding| finding.rule == "signature-required"));
}
