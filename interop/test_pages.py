"""Walks the service's pages in Chromium. SCREENSHOTS names a folder for a picture of each state."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import threading
import urllib.request
from pathlib import Path

import pytest
from conftest import BINARY, REPOSITORY
from openapi_spec_validator import validate
from playwright.sync_api import expect, sync_playwright
from test_probe import running

EXAMPLE = REPOSITORY / "testvectors/example"
CARD = json.loads((EXAMPLE / "card.json").read_text())
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def sign_in_link(tmp_path):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--min-interval", "1", "--per-client", "6"]
    command += ["--max-store", "1"]
    with subprocess.Popen(command, cwd=tmp_path, env={}, stdout=subprocess.PIPE, text=True) as service:
        service.stdout.readline()
        yield service.stdout.readline().split()[-1]
        service.kill()


@pytest.fixture
def page(sign_in_link):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=sign_in_link.split("/status")[0], viewport={"width": 1000, "height": 700})
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        expect.set_options(timeout=30_000)
        yield page
        assert not faults


def look(page, name):
    for scheme, width in [("dark", 375), ("light", 1000)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("main img").count() == 0
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{scheme}.png", full_page=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()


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
    look(page, "compare")


def test_the_monitor(page, sign_in_link, tmp_path):
    page.goto("/status.html")
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not the operator's token")
    look(page, "sign-in")
    page.goto(sign_in_link)
    expect(page.locator("#agents")).to_contain_text("No agent")
    assert "token" not in page.url

    (tmp_path / "card.json").write_text(json.dumps(CARD))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as origin:
        threading.Thread(target=origin.serve_forever, daemon=True).start()
        for name, port in [("Tide Clerk", origin.server_port), (MARKUP, 1)]:
            page.get_by_label("Address").fill(f"http://127.0.0.1:{port}/card.json")
            page.get_by_label("Name").fill(name)
            page.get_by_label("Every").fill("1")
            press(page, "Add")
            expect(page.locator("#agents")).to_contain_text(name)
        expect(page.locator(".totals")).to_have_text("1 up1 down0 unknown")
        (tmp_path / "next.json").write_text(json.dumps(CARD | {"description": MARKUP}))
        (tmp_path / "next.json").replace(tmp_path / "card.json")
        page.get_by_text("Tide Clerk").click()
        expect(page.locator(".event")).to_contain_text("Card changed")
        look(page, "monitor")
        assert json.loads(download(page, "Bundle").read_text())["format"] == "a2a-evidence-bundle"
        press(page, "Remove")
        expect(page.locator("[data-agent]")).to_have_count(1)
        origin.shutdown()


def test_the_console(page, sign_in_link):
    page.goto(sign_in_link)
    expect(page.locator("#agents")).to_be_visible()
    page.get_by_role("link", name="Console").click()
    with running("python", "full") as (agent, *_):
        page.get_by_label("address").fill(agent)
        page.get_by_label("Bearer token").fill("interop-token")
        page.get_by_label("Message").fill(MARKUP)
        press(page, "Send and stream")
        expect(page.get_by_role("log")).to_contain_text("TASK_STATE_COMPLETED")
        expect(page.locator("#stop")).to_be_hidden()
        page.get_by_label("Binding").select_option("HTTP+JSON")
        press(page, "Get the task")
        expect(page.get_by_role("log")).to_contain_text("GET http")
        expect(page.get_by_role("log")).not_to_contain_text("interop-token")
        page.locator("#transcript summary").first.click()
        look(page, "console")


def test_the_openapi_document(sign_in_link):
    url = sign_in_link.split("/status")[0] + "/openapi.json"
    with urllib.request.urlopen(url) as response:
        validate(json.load(response), base_uri=url)
