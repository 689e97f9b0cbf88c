//! The portable suite in `testvectors`.

use crate::support::*;
use a2a_evidence_core::report::Profile;
use a2a_evidence_core::signature::Payloads;
use std::collections::BTreeSet;
use std::path::Path;

pub fn strings(list: &Value) -> BTreeSet<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

pub fn payload(card: &[u8], profile: Profile) -> Option<Vec<u8>> {
    a2a_evidence_core::card::with_card(card, |card| Payloads::new(card).bytes(profile).to_vec())
}

pub fn check_suite(folder: &Path) {
    let manifest = read_json(folder.join("manifest.json"));
    assert!(manifest.as_array().unwrap().len() > 100);
    for vector in manifest.as_array().unwrap() {
        let (id, file) = (&vector["id"], |name: &str| folder.join(vector[name].as_str().unwrap()));
        let (profiles, uncovered) = (strings(&vector["verifiesUnder"]), strings(&vector["uncovered"]));
        for name in &profiles {
            let rebuilt = payload(&std::fs::read(file("card")).unwrap(), Profile::from_name(name).unwrap());
            assert_eq!(rebuilt, std::fs::read(file("payload")).ok(), "{id} under {name}");
        }
        for policy in ["default", "interop"] {
            let outcome =
                Run::new("scan --policy").args([policy]).args([file("card"), "--jwks".into(), file("jwks")]).json();
            let (signature, is_verified) = (outcome.signature(), vector["verified"][policy] == true);
            assert_eq!(
                signature["verdict"],
                if is_verified { "verified" } else { "does_not_verify" },
                "{id} under {policy}"
            );
            assert_eq!(outcome.report["card"]["shape"], vector["shape"], "{id}");
            let diagnostic = &signature["diagnostic"];
            if is_verified {
                assert!(profiles.contains(signature["profile"].as_str().unwrap()), "{id}");
                let is_refused = outcome.rules().contains(&"signature-sdk-incompatible");
                let sdk = if vector["shape"] == "legacy" { "a2a-sdk@0.3.26" } else { "a2a-sdk@1.4.1" };
                assert_eq!(is_refused, !strings(&vector["acceptedBy"]).contains(sdk), "{id}");
            } else if profiles.is_empty() {
                assert!(diagnostic.is_null() || !strings(&diagnostic["uncovered"]).is_empty(), "{id}");
            } else {
                assert!(profiles.contains(diagnostic["profile"].as_str().unwrap_or_default()), "{id}");
                assert_eq!(strings(&diagnostic["uncovered"]), uncovered, "{id}");
            }
        }
    }
}

#[test]
fn every_vector_gets_its_listed_result() {
    check_suite(&repository("testvectors/sdk"));
}

#[test]
fn both_manifests_list_the_verdicts_that_we_give() {
    for vector in read_json(repository("testvectors/sdk/manifest.json")).as_array().unwrap() {
        assert!(
            ["default", "interop"]
                .iter()
                .all(|policy| (vector["verdict"][policy] == "verified") == (vector["verified"][policy] == true))
        );
    }
    let folder = repository("testvectors/jws");
    for vector in read_json(folder.join("manifest.json")).as_array().unwrap() {
        let file = |name: &str| folder.join(vector[name].as_str().unwrap());
        assert_eq!(
            payload(&std::fs::read(file("card")).unwrap(), Profile::Specification),
            std::fs::read(file("payload")).ok()
        );
        for (policy, verdict) in vector["verdict"].as_object().unwrap() {
            Run::new("scan --policy")
                .args([policy])
                .args([file("card"), "--jwks".into(), file("jwks")])
                .json()
                .has_verdict(verdict.as_str().unwrap());
        }
    }
}
