//! Secrets that come back in another form, or that are given in the wrong place.

use crate::support::*;

const SECRET: &str = "Zq8/Lm2+Vx7=Rt4Kp9Wd";

#[test]
fn an_echo_is_masked_however_it_is_escaped() {
    let server = Server::https();
    for echo in [SECRET, "Zq8%2FLm2%2BVx7%3DRt4Kp9Wd", r"Zq8\/Lm2\u002bVx7=Rt4Kp9Wd"] {
        for header in [
            format!("Authorization: Bearer {SECRET}"),
            format!("X-Auth: Token {SECRET}"),
            format!("X-Auth: id=7, key=\"{SECRET}\""),
        ] {
            let run = || scan(server.url("")).args(["--header", &header]).trusting();
            server.serve(CARD_PATH, &card_with(json!({"name": format!("For {echo}"), echo: 1})));
            run().json().never_says("Rt4Kp9").says("For ***");
            run().flags("--bundle b.json").text().exits(2).says("repeats a credential");
            server.reply(CARD_PATH, Reply::redirect(&format!("/for/{}", echo.replace('\\', "%5C"))));
            run().json().never_says("Rt4Kp9");
        }
    }
}

#[cfg(feature = "probe")]
#[test]
fn a_verbose_probe_masks_an_echoed_url_password() {
    let server = Server::https();
    server.serve(CARD_PATH, &card_for(&server.url("/rpc")));
    server.handle(|_| Reply::body("application/json", r#"{"you": "me:url\/secret", "again": "url%2Fsecret"}"#));
    let url = server.url("").replace("://", "://me:url%2Fsecret@");
    Run::new("probe --verbose").args([url]).trusting().text().says("me:***").never_says("secret");
}

#[test]
fn a_key_given_for_its_path_is_not_repeated() {
    let jwk = Signer::es256().private_jwk();
    let private = jwk["d"].as_str().unwrap();
    for key in [jwk.to_string(), jwk.to_string().replace('"', ""), format!("MIGHAgEAMBMGByqGSM49{private}")] {
        Run::new("sign card.json --key").args([&key]).gets_refused("path").never_says(private);
        Run::new("scan card.json --attest").args([&key]).gets_refused("path").never_says(private);
    }
}

#[test]
fn a_file_of_something_else_is_no_list_of_targets() {
    let sandbox = Sandbox::new();
    sandbox.run("keygen --key key.pem --jwks keys.json").text().exits(0);
    let pem = sandbox.read("key.pem");
    let body: Vec<&str> = pem.lines().filter(|line| !line.starts_with('-')).collect();
    sandbox.write("bare.txt", body.join("\n")).write("card.json", format!("{:#}", card()));
    sandbox
        .write("secrets.env", format!("TOKEN={}\nHOST=a.example\n", body[0]))
        .write("hex.txt", "9f8e7d6c5b4a3928".repeat(3));
    for file in ["key.pem", "keys.json", "bare.txt", "card.json", "secrets.env", "hex.txt"] {
        sandbox
            .run("scan --offline --targets")
            .args([file])
            .gets_refused("one URL or path a line")
            .never_says(&body[0][40..]);
    }
    sandbox.write("list.txt", format!("a.example\nAgent.Example.com:8443/a\nagent\ncards/absent\n{}\n", body[1]));
    let outcome = sandbox.run("scan --offline --targets list.txt").text().exits(3).says("Line 5").never_says("Line 4");
    assert!(!outcome.stdout.to_lowercase().contains(&body[1][..8].to_lowercase()));
}

#[test]
fn a_query_credential_is_known_by_its_name() {
    let server = Server::https();
    for (sent, echoed) in [("correcthorsebattery", "correcthorsebattery"), ("Zq9%2Fx%2BK%3Dw7", "Zq9/x K=w7")] {
        server.handle(move |_| Reply::json(&card_with(json!({"name": format!("key {echoed} for billing")}))));
        let run = scan(server.url(&format!("/card.json?api_key={sent}&tenant=billing"))).flags("--verbose").trusting();
        run.json().never_says(echoed).never_says(sent).says("for billing").says("GET https://");
    }
}

#[test]
fn the_body_of_a_key_is_not_repeated_either() {
    let pem = issue_certificate(0, 1).1.serialize_pem();
    let body: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
    for line in ["scan - --jwks", "scan - --ca-cert", "verify-attestation a.json --key"] {
        Run::new(line).args([&body]).gets_refused("no such key file").never_says(&body[40..60]);
    }
}
