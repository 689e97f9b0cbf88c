"""Bytes in memory, options and signing."""

import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from a2a_evidence import Inspector, Rejected, Signer, generate_key


def test_every_form_of_a_card_and_its_keys_gives_one_result(example):
    card, keys = example("card.json"), example("jwks.json")
    for jwks in (keys, keys.decode(), json.loads(keys), keys.decode().encode("utf-16")):
        for given in (card, card.decode(), bytearray(card), memoryview(card), card.decode().encode("utf-16")):
            report = Inspector(jwks=jwks).inspect(given)
            assert (report.passed, report.decision, report.verdict) == (True, "pass", "verified")
            assert report.require_pass() == card.decode()


@pytest.mark.parametrize(
    ("card", "decision"),
    [(b"", "fail"), (b"\xff", "fail"), ('"\ud800"', "fail"), (b"[" * 100_000, None), (b" " * 5_000_000, None)],
    ids=["empty", "binary", "surrogate", "deep", "large"],
)
def test_a_bad_card_is_a_report(card, decision):
    report = Inspector().inspect(card)
    assert (bool(report), report.passed, report.decision, report.card_text) == (False, False, decision, None)


def test_a_rejection_says_why_and_crosses_to_another_process(example):
    report = Inspector(jwks=example("jwks.json")).inspect(example("card.json").replace(b"Tide", b"Side"))
    with pytest.raises(Rejected, match="does_not_verify") as raised:
        report.require_pass()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.report.to_dict()) == (str(raised.value), report.to_dict())


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"policy": "strickt"}, ValueError, "there is no policy strickt"),
        ({"policy": ""}, ValueError, "`policy`: it is empty"),
        ({"require_signature": "no"}, TypeError, "`require_signature` must be a boolean"),
        ({"allow_private": 1}, TypeError, "`allow_private` must be a boolean"),
        ({"requireSignature": True}, TypeError, "requireSignature"),
        ({"jwks": ""}, ValueError, "`jwks`"),
        ({"jwks": "keys/jwks.json"}, ValueError, "the text of the key set"),
        ({"lock": "absent.lock"}, FileNotFoundError, "lock file absent.lock"),
        ({"ca_cert": ["absent.pem"]}, FileNotFoundError, "absent.pem"),
        ({"timeout": 0}, ValueError, "above 0"),
        ({"timeout": float("nan")}, ValueError, "float"),
        ({"retries": -1}, ValueError, "from 0 to 100"),
        ({"fail_on": "any"}, ValueError, "critical, high"),
        ({"own_origins": ["https://a.example/agent"]}, ValueError, "no path"),
        ({"credentials": {"bearer_token": "hunter2"}}, TypeError, "from each origin"),
        ({"credentials": {"https://a.example": {"token": "hunter2"}}}, TypeError, "no option `token`"),
        ({"credentials": {"http://a.example": {"bearer_token": "hunter2"}}}, ValueError, "plain HTTP"),
        ({"credentials": {"https://a.example": {"bearer_token": "hunter2\nx"}}}, ValueError, "line break"),
    ],
)
def test_a_bad_option_is_an_exception(options, error, words):
    with pytest.raises(error, match=words) as raised:
        Inspector(**options)
    assert "hunter2" not in str(raised.value)


def test_a_bad_argument_is_an_exception():
    with pytest.raises(TypeError, match="bytes or text that arrived"):
        Inspector().inspect({"name": "Parsed"})
    for url in ("file:///etc/hosts", "/etc/hosts", ""):
        with pytest.raises(ValueError, match="cannot use the URL"):
            Inspector().inspect(b"{}", url=url)
        with pytest.raises(ValueError, match="cannot use the URL"):
            Inspector().scan(url)


def test_a_pin_applies_by_url(example, tmp_path):
    (tmp_path / "jwks.json").write_bytes(example("jwks.json"))
    (tmp_path / "p.toml").write_text('pins = [{ origin = "https://agent.example.com", keys = "jwks.json" }]')
    inspector = Inspector(policy=tmp_path / "p.toml")
    results = [
        inspector.inspect(example(name), "https://agent.example.com") for name in ("card.json", "unsigned-card.json")
    ]
    assert [(report.decision, report.verdict) for report in results] == [("pass", "verified"), ("fail", "unsigned")]


def test_threads_with_the_least_stack_share_an_inspector(example):
    deep = json.loads(example("unsigned-card.json"))
    deep["capabilities"]["extensions"] = [{"uri": "urn:x", "params": json.loads('{"a":' * 59 + "1" + "}" * 59)}]
    signer, text = Signer(generate_key()), json.dumps(deep)
    inspector = Inspector(jwks=signer.jwks)
    usual = threading.stack_size(64 * 1024)
    try:
        with ThreadPoolExecutor(8) as pool:
            verdicts = pool.map(lambda _: inspector.inspect(signer.sign(text).text).verdict, range(32))
            assert set(verdicts) == {"verified"}
    finally:
        threading.stack_size(usual)


def test_a_signer_refuses_what_it_cannot_use_and_warns_of_the_rest(example):
    signer = Signer(generate_key("EdDSA"), kid="k1")
    assert json.loads(signer.jwks)["keys"][0]["kid"] == signer.kid == "k1"
    assert signer.sign(example("unsigned-card.json")).warnings == []
    custom = signer.sign(json.loads(example("unsigned-card.json")) | {"x-team": "tides"})
    assert Inspector(jwks=signer.jwks).inspect(custom.text).passed
    assert "will refuse the signature" in custom.warnings[0]
    for attempt, words in [
        (lambda: signer.sign("[]"), "not an Agent Card"),
        (lambda: Signer("key.pem"), "`generate_key` makes"),
        (lambda: Signer(signer.jwks), "the private key is needed"),
        (lambda: Signer(generate_key(), jku="http://a.example/keys"), "not HTTPS"),
    ]:
        with pytest.raises(ValueError, match=words):
            attempt()
