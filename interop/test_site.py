"""The static site in Chromium. SCREENSHOTS names a folder for a picture of each state."""

import json
import os
import shutil

import pytest
from conftest import REPOSITORY
from playwright.sync_api import expect, sync_playwright

CARD = json.loads((REPOSITORY / "testvectors/example/unsigned-card.json").read_text())
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("size", [3, 3000])
def test_the_index_sorts_searches_and_leads_to_each_agent(tool, tmp_path, size):
    (tmp_path / "cards").mkdir()
    for number in range(size):
        card = CARD | {"name": f"Clerk {number}"} | ({"name": MARKUP, "skills": None} if number == 1 else {})
        (tmp_path / f"cards/{number}.json").write_text(json.dumps(card))
    assert tool("scan", "cards", "--output", "site=site").returncode == 1

    def picture(name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/site-{size}-{name}.png")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(viewport={"width": 1000, "height": 900}), []
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.goto((tmp_path / "site/index.html").as_uri())
        rows = page.locator("tbody tr")
        expect(rows.first).to_contain_text(MARKUP)
        picture("index")
        for _ in range(2):
            page.get_by_role("button", name="Agent").click()
        expect(rows.first).to_contain_text(f"Clerk {size - 1} ")
        page.get_by_role("searchbox").fill("FAIL unsigned")
        expect(rows).to_have_count(1)
        rows.get_by_role("link").click()
        expect(page.locator("h1")).to_contain_text(MARKUP)
        picture("agent")
        page.get_by_role("link", name="All agents").click()
        page.set_viewport_size({"width": 380, "height": 800})
        picture("narrow")
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert not faults
