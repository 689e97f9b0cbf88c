//! Where keys may come from, and which keys may be used.

use crate::support::*;
use base64::Engine;

fn decode(text: &Value) -> Vec<u8> {
    base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(text.as_str().unwrap()).unwrap()
}

#[test]
fn without_a_jku_the_well_known_set_is_used() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    server.serve(CARD_PATH, &signer.sign(signer.sign(card(), json!({})), json!({})));
    let outcome = scan(server.url("")).trusting().json().has_verdict("verified").does_not_find("key-unavailable");
    assert_eq!(outcome.signature()["key"]["source"], "well-known");
    assert_eq!(server.paths(), [CARD_PATH, KEYS_PATH]);
}

#[test]
fn a_jku_off_the_exact_origin_is_never_contacted() {
    let (signer, server, other_port) = (Signer::es256(), Server::https(), Server::https());
    server.serve("/keys", &key_set(&[&signer]));
    other_port.serve("/keys", &key_set(&[&signer]));
    let own = server.url("/keys");
    for jku in [
        other_port.url("/keys"),
        own.replace("127.0.0.1", "localhost"),
        own.replace("https", "http"),
        own.replace("https://", "https://user@"),
        format!("blob:{own}"),
        "/keys".to_owned(),
    ] {
        server.serve(CARD_PATH, &signer.sign(card(), json!({"jku": jku})));
        scan(server.url("")).flags("--allow-private").trusting().json().exits(1).has_verdict("not_accepted");
    }
    assert_eq!(other_port.connections(), 0);
    assert!(server.paths().iter().all(|path| path == CARD_PATH));
}

#[test]
fn a_key_redirect_must_stay_on_the_origin() {
    let signer = Signer::es256();
    let (server, other) = (signed_origin(&signer), signed_origin(&signer));
    server.serve("/moved", &key_set(&[&signer])).reply(KEYS_PATH, Reply::redirect("/moved"));
    scan(server.url("")).trusting().json().has_verdict("verified");
    server.reply(KEYS_PATH, Reply::redirect(&other.url(KEYS_PATH)));
    scan(server.url("")).flags("--require-signature").trusting().json().exits(1).has_verdict("key_unavailable");
    assert_eq!(other.connections(), 0);
}

#[test]
fn after_a_redirect_the_key_is_the_final_origins_and_the_report_says_so() {
    let (asked, reached) = (Server::https(), signed_origin(&Signer::es256()));
    asked.reply(CARD_PATH, Reply::redirect(&reached.url(CARD_PATH)));
    let run = |flags| scan(asked.url("")).flags(flags).trusting();
    run("")
        .json()
        .exits(0)
        .has_verdict("verified")
        .finds("key-other-origin", "medium")
        .does_not_find("redirect-cross-origin");
    run("--policy strict").json().exits(1).finds("key-other-origin", "high");
    assert!(run("").text().stdout.split("Grade").next().unwrap().contains("asked"));
    scan(reached.url("")).trusting().json().does_not_find("key-other-origin");
}

#[test]
fn plain_http_supplies_no_key() {
    let (signer, server) = (Signer::es256(), Server::http());
    server.serve(KEYS_PATH, &key_set(&[&signer])).serve(CARD_PATH, &signer.sign(card(), json!({})));
    scan(server.url("")).flags("--require-signature").json().exits(1).has_verdict("key_unavailable");
    assert_eq!(server.paths(), [CARD_PATH]);
}

#[test]
fn supplied_keys_are_the_only_keys() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    scan(server.url(""))
        .keys(&key_set(&[&Signer::new("ES256", "other")]))
        .trusting()
        .json()
        .has_verdict("key_unavailable");
    scan(server.url("")).keys(&key_set(&[&Signer::es256()])).trusting().json().has_verdict("does_not_verify");
    scan(server.url("")).keys(&signer.jwk()).trusting().json().has_verdict("verified").does_not_find("jku-foreign");
    server.serve(CARD_PATH, &signer.sign(card(), json!({"jku": "https://127.0.0.2:1/keys"})));
    scan(server.url(""))
        .keys(&signer.jwk())
        .trusting()
        .json()
        .exits(0)
        .has_verdict("verified")
        .finds("jku-foreign", "medium");
    scan(server.url(""))
        .keys(&key_set(&[]))
        .trusting()
        .json()
        .has_verdict("key_unavailable")
        .finds("jku-foreign", "medium");
    assert!(server.paths().iter().all(|path| path == CARD_PATH));
}

#[test]
fn a_local_card_fetches_keys_only_from_its_given_url() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    let signed = signer.sign(card(), json!({"jku": server.url(KEYS_PATH)}));
    let published = format!("--url {}", server.url(CARD_PATH));
    scan_card(&signed).trusting().json().has_verdict("key_unavailable");
    scan_card(&signed).flags(&published).flags("--offline --require-signature").trusting().json().exits(1);
    assert_eq!(server.connections(), 0);
    scan_card(&signed).flags(&published).trusting().json().has_verdict("verified");
    assert_eq!(server.paths(), [KEYS_PATH]);
}

#[test]
fn keys_inside_the_signature_are_ignored() {
    let (signer, server) = (Signer::es256(), Server::https());
    server.serve("/keys", &key_set(&[&signer]));
    let mut signed = signer.sign(card(), json!({"jwk": signer.jwk(), "x5u": server.url("/keys")}));
    signed["signatures"][0]["header"] = json!({"jku": server.url("/keys")});
    server.serve(CARD_PATH, &signed);
    scan(server.url("")).trusting().json().has_verdict("key_unavailable");
    assert_eq!(server.paths(), [CARD_PATH, KEYS_PATH]);
}

#[test]
fn published_private_material_is_critical_and_its_key_is_not_used() {
    let (leaked, safe) = (Signer::es256(), Signer::new("ES256", "k2"));
    let server = signed_origin(&leaked);
    let renamed = patched(leaked.private_jwk(), json!({"kid": "backup", "use": "enc"}));
    let without_point = patched(leaked.private_jwk(), json!({"x": null, "y": null}));
    let sets = [
        json!([leaked.private_jwk()]),
        json!([leaked.jwk(), renamed]),
        json!([leaked.jwk(), without_point]),
        json!(vec![leaked.private_jwk(); 33]),
    ];
    for document in sets.map(|keys| json!({"keys": keys})).into_iter().chain([leaked.private_jwk()]) {
        server.serve(KEYS_PATH, &document);
        let outcome = scan(server.url("")).trusting().json().exits(1).has_verdict("key_unavailable");
        outcome.finds("key-private-published", "critical").never_says(leaked.private_jwk()["d"].as_str().unwrap());
    }
    server.serve(CARD_PATH, &safe.sign(card(), json!({})));
    server.serve(KEYS_PATH, &json!({"keys": [leaked.private_jwk(), safe.jwk()]}));
    scan(server.url("")).trusting().json().exits(1).has_verdict("verified");
    server.serve(KEYS_PATH, &key_set(&[&safe]));
    scan(server.url("")).trusting().json().exits(0).does_not_find("key-private-published");
}

#[test]
fn a_bad_supplied_set_is_a_usage_error() {
    let signer = Signer::es256();
    let secret = signer.private_jwk()["d"].as_str().unwrap().to_owned();
    scan_card(&card()).keys(&signer.private_jwk()).gets_refused("private").never_says(&secret);
    scan_card(&card()).keys(&json!({"keys": [{"kty": "oct", "k": "c2VjcmV0"}]})).gets_refused("symmetric");
    scan_card(&card()).keys(&card()).gets_refused("no `keys` array");
    scan_card(&card()).keys(&key_set(&[&signer; 33])).gets_refused("limit is 32");
    scan_card(&card()).file("--jwks", "k.json", "{\"keys\": [],\n\"keys\": []}").gets_refused("line 2");
    scan_card(&card()).file("--jwks", "k.pem", authority_pem()).gets_refused("PEM");
    scan_card(&card()).flags("--jwks absent.json").gets_refused("absent.json");
}

#[test]
fn a_fetched_set_may_have_32_keys_and_other_members() {
    let signer = Signer::es256();
    let server = signed_origin(&signer);
    server.serve(KEYS_PATH, &patched(key_set(&[&signer; 32]), json!({"issuer": "x"})));
    scan(server.url("")).trusting().json().has_verdict("verified");
    server.serve(KEYS_PATH, &key_set(&[&signer; 33]));
    scan(server.url("")).trusting().json().has_verdict("key_unavailable").says("limit is 32");
}

#[test]
fn bad_keys_do_not_spoil_their_set() {
    let signer = Signer::es256();
    let keys = json!({"keys": [7, {"kid": 7}, {"kid": "k1", "kty": "future"}, Signer::es256().jwk(), signer.jwk()]});
    scan_card(&signer.sign(card(), json!({}))).keys(&keys).json().has_verdict("verified");
}

#[test]
fn a_mismatched_or_malformed_key_is_unavailable_not_wrong() {
    let signer = Signer::es256();
    let (signed, jwk) = (signer.sign(card(), json!({})), signer.jwk());
    let point = [decode(&jwk["x"]), decode(&jwk["y"])].concat();
    for change in [
        json!({"use": "enc"}),
        json!({"key_ops": ["encrypt"]}),
        json!({"alg": "ES384"}),
        json!({"crv": "secp256k1"}),
        json!({"x": base64url(&point[..31]), "y": base64url(&point[31..])}),
        json!({"y": jwk["x"]}),
        Signer::new("ES384", "k1").jwk(),
        Signer::new("RS256", "k1").jwk(),
    ] {
        scan_card(&signed)
            .keys(&patched(jwk.clone(), change))
            .json()
            .exits(1)
            .has_verdict("key_unavailable")
            .does_not_find("signature-invalid");
    }
    let fitting = patched(
        jwk,
        json!({"use": "sig", "key_ops": ["verify"], "alg": "ES256", "exp": 4102444800_u64, "revoked": false}),
    );
    scan_card(&signed).keys(&fitting).json().has_verdict("verified");
}

#[test]
fn a_key_that_its_set_withdraws_is_not_accepted() {
    let signer = Signer::es256();
    for mark in [json!({"exp": 1700000000}), json!({"nbf": 4102444800_u64}), json!({"revoked": {"revoked_at": 1}})] {
        scan_card(&signer.sign(card(), json!({})))
            .keys(&json!({"keys": [signer.jwk(), patched(signer.jwk(), mark)]}))
            .json()
            .exits(1)
            .has_verdict("not_accepted");
    }
}

#[test]
fn small_order_ed25519_keys_prove_nothing() {
    let point = |first: u8, middle: u8, last: u8| [&[first][..], &[middle; 30], &[last]].concat();
    let identity = point(1, 0, 0);
    let forged = json!({"protected": base64url(r#"{"alg":"EdDSA","kid":"k1"}"#), "signature": base64url([&identity[..], &[0; 32]].concat())});
    let order_8 = decode(&json!("JuiVj8KyJ7BFw_SJ8u-Y8NXfrAXTxjM5sTgCiG1T_IU"));
    for weak in
        [identity.clone(), point(1, 0, 0x80), point(0, 0, 0), point(0xec, 0xff, 0x7f), point(0xee, 0xff, 0xff), order_8]
    {
        let key = json!({"kty": "OKP", "crv": "Ed25519", "kid": "k1", "x": base64url(weak)});
        scan_card(&card_with(json!({"signatures": [forged]}))).keys(&key).json().has_verdict("key_unavailable");
    }
}

#[test]
fn rsa_tolerates_a_sign_byte_but_not_a_weak_key() {
    let signer = Signer::new("RS256", "k1");
    let modulus = decode(&signer.jwk()["n"]);
    let run = |change| scan_card(&signer.sign(card(), json!({}))).keys(&patched(signer.jwk(), change)).json();
    let padded = run(json!({"n": base64url([&[0], &modulus[..]].concat())})).has_verdict("verified");
    assert_eq!(padded.signature()["key"]["thumbprint"], signer.thumbprint());
    run(json!({"n": base64url(&modulus[128..])})).has_verdict("key_unavailable");
    run(json!({"n": base64url(modulus.repeat(5))})).has_verdict("key_unavailable");
    run(json!({"e": "AQ"})).has_verdict("key_unavailable");
}

#[test]
fn both_spellings_of_an_ecdsa_signature_verify() {
    let signer = Signer::new("ES512", "k1");
    let mut signed = signer.sign(card(), json!({}));
    let (r, s) =
        p521::ecdsa::Signature::from_slice(&decode(&signed["signatures"][0]["signature"])).unwrap().split_scalars();
    for s in [*s, -*s] {
        signed["signatures"][0]["signature"] =
            base64url(p521::ecdsa::Signature::from_scalars(*r, s).unwrap().to_bytes()).into();
        scan_card(&signed).keys(&signer.jwk()).json().has_verdict("verified");
    }
}

#[test]
fn each_signature_is_checked_with_its_own_key_set() {
    let (server, signers) = (Server::https(), [Signer::es256(), Signer::es256()]);
    let entries = [0, 1].map(|index| {
        let path = format!("/keys-{index}");
        server.serve(&path, &key_set(&[&signers[index]]));
        signers[index].sign(card(), json!({"jku": server.url(&path)}))["signatures"][0].take()
    });
    let outcome = scan(server.serve(CARD_PATH, &card_with(json!({"signatures": entries}))).url("")).trusting().json();
    assert_eq!([0, 1].map(|index| &outcome.report["signature"]["signatures"][index]["verdict"]), ["verified"; 2]);
}

#[test]
fn a_refused_key_outweighs_an_unusable_one_of_the_same_name() {
    let signer = Signer::es256();
    let (expired, broken) = (patched(signer.jwk(), json!({"exp": 1})), patched(signer.jwk(), json!({"x": "AA"})));
    for keys in [[&expired, &broken], [&broken, &expired]] {
        scan_card(&signer.sign(card(), json!({}))).keys(&json!({"keys": keys})).json().has_verdict("not_accepted");
    }
}

#[test]
fn a_key_that_left_a_supplied_set_is_a_security_change() {
    let (old, new) = (Signer::es256(), Signer::new("ES256", "new"));
    let card = old.sign(card(), json!({}));
    let first = scan_card(&card).keys(&key_set(&[&old])).flags("--bundle approved.json");
    let later = first.sandbox.run("scan - --baseline approved.json").stdin(card.to_string());
    first.json().exits(0);
    later.keys(&key_set(&[&new])).json().exits(1).says("no longer in the key set");
}

#[test]
fn a_baseline_that_was_not_verified_lends_no_key() {
    let signer = Signer::es256();
    let signed = signer.sign(card(), json!({}));
    let first = scan_card(&patched(signed.clone(), json!({"unsigned": "text"}))).keys(&key_set(&[&signer]));
    let later = first.sandbox.run("scan - --baseline partial.json").stdin(signed.to_string());
    first.flags("--bundle partial.json").json().exits(1).says("signature-partial");
    later.json().has_verdict("key_unavailable");
}

#[test]
fn a_redirect_says_nothing_against_a_supplied_key() {
    let (front, signer) = (Server::https(), Signer::es256());
    let back = signed_origin(&signer);
    front.reply(CARD_PATH, Reply::redirect(&back.url(CARD_PATH)));
    scan(front.url("")).trusting().json().finds("key-other-origin", "medium");
    scan(front.url("")).trusting().keys(&key_set(&[&signer])).json().does_not_find("key-other-origin");
}
