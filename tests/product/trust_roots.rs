//! Pins by pattern, path and URL, and keys in other forms.

use crate::support::*;
use a2a_evidence::Verdict;

#[test]
fn the_narrowest_pin_applies_under_every_spelling_of_its_path() {
    let (company, billing) = (Signer::es256(), Signer::es256());
    let pin = |origin, path: &str, signer: &Signer| {
        format!("[[pins]]\norigin = '{origin}'\n{path}\nthumbprints = ['{}']\n", signer.thumbprint())
    };
    let policy =
        pin("https://*.example.com", "", &company) + &pin("https://gw.example.com", "path = '/billing'", &billing);
    let passes = |url: &str, signer: &Signer| {
        let scene = Scene::of(&signer.sign(card(), json!({})))
            .published_at(url)
            .fetched_keys(&key_set(&[signer]))
            .policy(&policy);
        scene.judge().findings.iter().all(|finding| !finding.blocking)
    };
    for url in ["https://a.b.example.com/", "https://gw.example.com/billing2/card.json"] {
        assert!(passes(url, &company) && !passes(url, &billing), "{url}");
    }
    for path in ["/billing", "/billing/card.json", "//Billing/", "/%62illing;x/a", "/a%2f..%2fbilling"] {
        let url = format!("https://gw.example.com{path}");
        assert!(passes(&url, &billing) && !passes(&url, &company), "{url}");
    }
    assert!(passes("https://example.com/", &billing) && !passes("https://a.example.com:8443/", &company));
}

#[test]
fn a_pinned_url_takes_the_place_of_the_origins_keys_and_gets_no_credential() {
    let (ours, theirs, keys) = (Signer::es256(), Signer::es256(), Server::https_on("127.0.0.2"));
    keys.serve("/a", &key_set(&[&ours]));
    let run = |server: &Server| {
        let policy = format!("[[pins]]\norigin = '{}'\njwks_url = '{}'", server.url(""), keys.url("/a"));
        scan(server.url("")).policy(&policy).flags("--bearer-token a-long-token --bundle b.json").trusting()
    };
    let (honest, forged) = (signed_origin(&ours), signed_origin(&theirs));
    let first = run(&honest);
    let sandbox = first.sandbox.clone();
    let outcome = first.json().exits(0).has_verdict("verified");
    assert_eq!(
        (&outcome.signature()["key"]["source"], &outcome.signature()["key"]["named"]),
        (&json!("pinned"), &json!(true))
    );
    assert_eq!(sandbox.run("replay b.json").json().stdout, outcome.stdout);
    assert!(keys.requests().iter().all(|request| !request.headers.contains_key("authorization")));
    run(&forged).json().exits(1);
    run(&forged).keys(&key_set(&[&theirs])).json().exits(1).says("key_not_pinned");
    keys.reply("/a", Reply::status(503));
    run(&honest).json().ends_incomplete("key_unavailable");
    assert_eq!(scan(honest.url("")).trusting().json().signature()["key"]["named"], Value::Null);
}

#[test]
fn a_supplied_key_may_be_pem() {
    use josekit::jwk::KeyPair;
    let signer = Signer::es256();
    let pair = josekit::jwk::alg::ec::EcKeyPair::from_jwk(&signer.private).unwrap();
    let run = |signer: &Signer, pem| scan_card(&signer.sign(card(), json!({}))).file("--jwks", "key.pem", pem);
    run(&signer, pair.to_pem_public_key()).json().has_verdict("verified");
    run(&Signer::es256(), pair.to_pem_public_key()).json().has_verdict("does_not_verify");
    run(&signer, pair.to_pem_private_key()).gets_refused("private");
}

#[test]
fn a_did_document_lends_only_the_keys_that_may_make_assertions() {
    let signer = Signer::es256();
    let method = json!({"id": "did:web:example.com#one", "type": "JsonWebKey2020", "publicKeyJwk": patched(signer.jwk(), json!({"kid": null}))});
    let other = json!({"id": "#two", "publicKeyJwk": Signer::es256().jwk()});
    let document = |listed| json!({"id": "did:web:example.com", "verificationMethod": [method, other], "assertionMethod": [listed]});
    let signed = |kid| Scene::of(&signer.sign(card(), json!({"kid": kid})));
    for kid in ["did:web:example.com#one", "#one", "one"] {
        assert_eq!(signed(kid).keys(&document("#one")).judge().verdict(), Some(Verdict::Verified));
    }
    assert_eq!(signed("one").keys(&document("#two")).judge().verdict(), Some(Verdict::KeyUnavailable));
    assert_eq!(
        signed("one").published().fetched_keys(&document("#one")).judge().verdict(),
        Some(Verdict::KeyUnavailable)
    );
}
