//! The address rule and proxies. Other loopback addresses stand for a private network.

use crate::support::*;

#[test]
fn a_redirect_cannot_reach_another_private_address_in_any_spelling() {
    let (typed, private) = (Server::https_on("127.0.0.2"), Server::https());
    private.serve(CARD_PATH, &card());
    for host in ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "localhost"] {
        typed.reply(CARD_PATH, Reply::redirect(&private.url(CARD_PATH).replace("127.0.0.1", host)));
        scan(typed.url("")).trusting().json().ends_incomplete("address_refused").says("--allow-private");
    }
    assert_eq!(private.connections(), 0);
    scan(typed.url("")).flags("--allow-private").trusting().json().exits(0);
}

#[test]
fn a_redirect_may_reach_an_address_of_the_typed_target() {
    let (typed, neighbour) = (Server::https(), Server::https());
    typed.reply(CARD_PATH, Reply::redirect(&neighbour.serve(CARD_PATH, &card()).url(CARD_PATH)));
    scan(typed.url("").replace("127.0.0.1", "localhost")).trusting().json().exits(0);
}

#[test]
fn a_redirect_never_leaves_https() {
    let (secure, plain) = (Server::https(), Server::http());
    for location in [plain.url(CARD_PATH), "file:///card.json".into()] {
        secure.reply(CARD_PATH, Reply::redirect(&location));
        scan(secure.url("")).flags("--allow-private").trusting().json().ends_incomplete("redirect_refused");
    }
    assert_eq!(plain.connections(), 0);
}

#[test]
fn the_typed_origin_and_its_keys_go_through_the_proxy() {
    let server = signed_origin(&Signer::es256());
    let proxy = Server::proxy_to(&server);
    let run = || scan(server.url("")).env("HTTPS_PROXY", proxy.url("")).trusting();
    run().env("NO_PROXY", "127.0.0.1").json().has_verdict("verified");
    assert_eq!(proxy.connections(), 0);
    let outcome = run().json().has_verdict("verified");
    assert_eq!(proxy.paths(), [server.address.to_string()]);
    assert!(outcome.report["source"]["certificate"].is_object());
}

#[test]
fn a_proxy_is_no_way_around_the_address_rule() {
    let (typed, private) = (Server::https(), Server::https_on("127.0.0.2"));
    typed.reply(CARD_PATH, Reply::redirect(&private.serve(CARD_PATH, &card()).url(CARD_PATH)));
    let proxy = Server::proxy_to(&typed);
    let run = || scan(typed.url("")).env("HTTPS_PROXY", proxy.url("")).trusting();
    run().json().ends_incomplete("address_refused");
    run().flags("--allow-private").json().exits(0);
    assert!(proxy.paths().iter().all(|host| *host == typed.address.to_string()));
}

#[test]
fn a_proxys_password_is_not_shown_when_it_fails() {
    let outcome = scan("https://127.0.0.1:2").env("HTTPS_PROXY", "http://me:proxy-pass@127.0.0.1:1").json();
    outcome.ends_incomplete("connection").says("proxy").never_says("proxy-pass");
}

#[test]
fn offline_opens_no_connection() {
    let server = Server::https();
    scan(server.url("/agent")).flags("--offline").json().ends_incomplete("offline");
    assert_eq!(server.connections(), 0);
}
