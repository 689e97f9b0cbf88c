//! Private keys in each form and place, for `sign` and for attestations.

use crate::support::*;
use std::process::Command;

/// A folder with a card, and `key.pem` and `public.pem` from OpenSSL.
fn with_key(algorithm: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("card.json", card().to_string());
    openssl(&sandbox, &format!("genpkey -out key.pem -algorithm {algorithm}"));
    openssl(&sandbox, "pkey -in key.pem -pubout -out public.pem");
    sandbox
}

fn openssl(sandbox: &Sandbox, line: &str) {
    assert!(
        Command::new("openssl").args(line.split(' ')).current_dir(sandbox.path("")).output().unwrap().status.success()
    );
}

const P256: &str = "EC -pkeyopt ec_paramgen_curve:P-256";

#[test]
fn a_jwk_signs_under_its_own_kid_and_algorithm() {
    for algorithm in ["ES256", "ES384", "EdDSA", "RS256", "PS384"] {
        let (signer, sandbox) = (Signer::new(algorithm, "own"), Sandbox::new());
        sandbox
            .write("card.json", card().to_string())
            .write("key.json", patched(signer.private_jwk(), json!({"alg": algorithm, "kid": "own"})).to_string());
        sandbox.run("sign card.json --key key.json --out card.json").text().exits(0);
        let scanned = sandbox.run("scan card.json").keys(&key_set(&[&signer])).json().has_verdict("verified");
        assert_eq!([&scanned.signature()["alg"], &scanned.signature()["kid"]], [algorithm, "own"]);
    }
}

#[test]
#[ignore = "needs OpenSSL"]
fn an_encrypted_key_in_the_environment_signs_and_attests() {
    let sandbox = with_key(P256);
    openssl(&sandbox, "pkcs8 -topk8 -in key.pem -out locked.pem -passout pass:tide");
    let on_one_line = sandbox.read("locked.pem").replace('\n', "\\n");
    let run = |line: &str, passphrase| {
        sandbox.run(line).env("KEY", &on_one_line).env("A2A_EVIDENCE_KEY_PASSPHRASE", passphrase)
    };
    run("sign card.json --key locked.pem", "").gets_refused("A2A_EVIDENCE_KEY_PASSPHRASE");
    run("sign card.json --key-env KEY", "ebb").gets_refused("does not open it");
    run("sign card.json --key-env s3cr3t", "tide").gets_refused("name of a variable").never_says("s3cr3t");
    run("sign card.json --key-env KEY --out card.json", "tide").text().exits(0);
    run("scan card.json --jwks public.pem --attest --key-env KEY --attestation out.json", "tide")
        .text()
        .exits(0)
        .says("verified");
    sandbox.run("verify-attestation out.json --key public.pem").text().exits(0);
}

#[cfg(unix)]
#[test]
#[ignore = "needs OpenSSL"]
fn a_command_signs_and_only_a_true_signature_is_printed() {
    let through = |sandbox: &Sandbox, line: &str, command: &str| {
        sandbox
            .run(line)
            .flags("--public-key public.pem")
            .args(["--signer-command", command])
            .env("PATH", std::env::var("PATH").unwrap())
    };
    let pss = "openssl dgst -sha256 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest -sign key.pem";
    for (algorithm, flags, command) in [
        (P256, "", "openssl dgst -sha256 -sign key.pem"),
        ("EC -pkeyopt ec_paramgen_curve:P-521", "", "openssl dgst -sha512 -sign key.pem"),
        ("ED25519", "", "openssl pkeyutl -sign -rawin -inkey key.pem -in /dev/stdin"),
        ("RSA", "--signer-alg PS256", pss),
    ] {
        let sandbox = with_key(algorithm);
        sandbox.run("keygen --public-key public.pem --jwks jwks.json").flags(flags).text().exits(0);
        through(&sandbox, "sign card.json --out card.json", command).flags(flags).text().exits(0);
        through(&sandbox, "scan card.json --jwks jwks.json --attestation out.json", command)
            .flags(flags)
            .text()
            .exits(0)
            .says("verified");
        sandbox.run("verify-attestation out.json --key jwks.json").text().exits(0);
    }
    let sandbox = with_key(P256);
    for (command, cause) in [
        ("exit 3", "exit status: 3"),
        ("true", "wrote nothing"),
        ("openssl dgst -sha256 -sign key.pem | base64", "decode them"),
        ("openssl dgst -sha384 -sign key.pem", "no ES256 signature"),
        ("yes", "signer command failed"),
    ] {
        through(&sandbox, "sign card.json", command).gets_refused(cause);
    }
}
