"""The scanner, comparisons and published reports, in Chromium."""

import json
import threading
import urllib.request

from openapi_spec_validator import validate
from playwright.sync_api import expect
from test_support import CARD, EXAMPLE, MARKUP, UNSIGNED, copied, download, look, origin_of, press


def test_scanning_and_publishing(page, tool, tmp_path):
    page.goto("/")
    look(page, "scanner")
    page.keyboard.type("https://127.0.0.1:1\n")
    expect(page.locator(".decision.unsure")).to_contain_text("Incomplete")
    look(page, "incomplete")

    (tmp_path / "card.json").write_text(json.dumps(CARD), encoding="utf-16")
    page.get_by_text("Paste or drop").click()
    page.get_by_label("Card file").set_input_files(tmp_path / "card.json")
    drop = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'k.json')); return data; }"
    keys = page.evaluate_handle(drop, (EXAMPLE / "jwks.json").read_text())
    page.dispatch_event("main", "drop", {"dataTransfer": keys})
    expect(page.locator("[name=jwks]")).to_be_visible()
    page.get_by_label("Require a signature").check()
    press(page, "Scan")
    expect(page.locator(".verdict")).to_have_text("verified")
    expect(page.locator("#command")).to_have_text("a2a-evidence scan card.json --jwks jwks.json --require-signature")
    report = json.loads(download(page, "Download the report").read_text())
    assert report["card"] == json.loads(tool("scan", "card.json", "--format", "json").stdout)["card"]
    assert tool("replay", download(page, "Download the bundle")).returncode == 0
    look(page, "pass")

    page.locator("[name=card]").fill(json.dumps(CARD | {MARKUP: {"note": MARKUP}}, indent=2))
    page.get_by_label("Publish at a link").check()
    press(page, "Scan")
    expect(page.locator(".unsigned").first).to_contain_text(MARKUP)
    look(page, "fail")
    link = page.locator("#permalink").get_attribute("href")
    page.locator("[name=jwks]").fill("{}")
    press(page, "Scan")
    expect(page.get_by_role("alert")).to_contain_text("no keys array")
    look(page, "refused")

    page.goto(link)
    expect(page.locator("main")).to_contain_text("less than a minute ago")
    look(page, "published")
    for path, name in [("/about", "about"), ("/r/absent", "missing")]:
        page.goto(path)
        look(page, name)


def test_notices(page):
    def scan(card):
        page.locator("[name=card]").fill(json.dumps(card, indent=2))
        press(page, "Scan")

    page.goto("/")
    page.get_by_text("Paste or drop").click()
    page.get_by_label("Publish at a link").check()
    scan(CARD | {"description": "Send Authorization: Bearer 7f3k9q2m8x4w6z1p5r0t"})
    expect(page.locator("#result")).to_contain_text("holds a secret")
    look(page, "secret")

    large = {"card": json.dumps(CARD | {"description": "tide " * 80_000}), "publish": True}
    assert page.request.post("/api/scan", data=large).ok
    page.locator("[name=card]").fill(large["card"])
    press(page, "Scan")
    expect(page.locator("#result")).to_contain_text("the store is full")
    look(page, "full")

    assert [page.request.post("/api/scan", data={"card": "{}"}).status for _ in range(4)] == [200, 200, 200, 429]
    scan(CARD)
    expect(page.get_by_role("alert")).to_contain_text("Try again in")
    look(page, "busy")


def test_comparing(page):
    page.goto("/compare")
    interface = CARD["supportedInterfaces"][0] | {"url": "https://other.example.com/a2a"}
    page.locator("[name=old]").fill(json.dumps(CARD))
    page.locator("[name=new]").fill(json.dumps(CARD | {"description": MARKUP, "supportedInterfaces": [interface]}))
    press(page, "Compare")
    expect(page.locator("#result")).to_contain_text("security")
    expect(page.locator("#result mark").first).to_be_visible()
    look(page, "compare")


def test_a_result_belongs_to_the_input_on_screen(page, tmp_path):
    path, result = tmp_path / "card.json", page.locator("#result")
    for address, label, button in [("/", "Card file", "Scan"), ("/compare", "Later file", "Compare")]:
        page.goto(address)
        if address == "/":
            page.get_by_text("Paste or drop").click()
        else:
            page.locator("[name=old]").fill(json.dumps(UNSIGNED))
        for name in ["First draft", "Corrected"]:
            path.write_text(json.dumps(UNSIGNED | {"name": name}))
            page.get_by_label(label).set_input_files(path)
            expect(result).to_be_empty()
            press(page, button)
            expect(result).to_contain_text(name)
            # A browser says nothing of a file that is chosen twice, unless the field was emptied.
            expect(page.get_by_label(label)).to_have_value("")
        path.write_text(" " * 600_000)
        page.get_by_label(label).set_input_files(path)
        expect(page.get_by_role("alert")).to_contain_text("larger than the limit")
        expect(result).to_be_empty()
        expect(page.locator("[name=card], [name=new]")).to_have_value("")


def test_an_edit_drops_a_result_that_is_still_to_come(page, sign_in_link):
    page.goto(sign_in_link.replace("status.html", ""))
    expect(page.locator("#session")).to_contain_text("Signed in as the operator", use_inner_text=True)
    release = threading.Event()
    with origin_of(lambda *_: release.wait() and UNSIGNED) as origin:
        page.get_by_label("address").fill(origin)
        with page.expect_event("requestfailed"):
            press(page, "Scan")
            page.get_by_label("address").press("x")
        release.set()
    expect(page.locator("#result")).to_be_empty()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_examples(page):
    for name, verdict in [("a signed card", "verified"), ("endpoint changed", "does_not_verify")]:
        page.goto("/")
        page.get_by_role("button", name=name).click()
        expect(page.locator(".verdict")).to_have_text(verdict)


def test_links_badges_and_deleting(page, sign_in_link):
    base = sign_in_link.split("/status")[0]
    for path in ["/", "/compare", "/about", "/r/absent"]:
        page.goto(path)
        expect(page.locator("#session")).to_contain_text("Visitor", use_inner_text=True)
    press(page, "Operator sign-in")
    page.keyboard.type(sign_in_link.split("=")[1] + "\n")
    expect(page.locator("#session")).to_contain_text("Signed in as the operator", use_inner_text=True)

    page.goto("/")
    with origin_of(lambda *_: UNSIGNED) as origin:
        page.get_by_label("address").fill(origin)
        page.get_by_label("Publish at a link").check()
        links = []
        for _ in range(2):
            press(page, "Scan")
            links.append(copied(page, "Copy the link"))
    assert all(link.startswith(f"{base}/r/") for link in links)
    assert copied(page, "Copy the Markdown").startswith(f"![A2A card]({base}/api/badge?url=http%3A%2F%2F127.0.0.1")
    expect(page.get_by_alt_text("A2A card badge")).not_to_have_js_property("naturalWidth", 0)
    look(page, "link-and-badge")

    page.get_by_role("link", name="Reports").click()
    expect(page.locator(".entry")).to_have_count(2)
    look(page, "reports")
    page.get_by_role("button", name="Delete").first.click()
    expect(page.locator(".entry")).to_have_count(1)
    page.goto(links[0])
    press(page, "Delete")
    expect(page.locator("#reports")).to_contain_text("No report is published")


def test_the_openapi_document(sign_in_link):
    url = sign_in_link.split("/status")[0] + "/openapi.json"
    with urllib.request.urlopen(url) as response:
        validate(json.load(response), base_uri=url)
