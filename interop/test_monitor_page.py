"""The monitor, in Chromium."""

import json

from playwright.sync_api import expect
from test_support import CARD, EXAMPLE, MARKUP, UNSIGNED, download, look, origin_of, press


def add(page, address, name, **fields):
    press(page, "Add an agent")
    for label, value in ({"Address": address, "Name (optional)": name, "Every": "1"} | fields).items():
        page.locator("dialog").get_by_label(label).first.fill(value)
    press(page, "Save")


def test_a_days_operations(page, sign_in_link):
    page.goto("/status.html")
    page.get_by_label("Token", exact=True).fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not the operator's token")
    look(page, "sign-in")
    page.goto(sign_in_link)
    expect(page.locator("#agents")).to_contain_text("No agent")
    assert "token" not in page.url

    replies = {"/card.json": UNSIGNED, "/hook": 410}
    with origin_of(lambda path, *_: replies[path]) as origin:
        add(page, "http://127.0.0.1:1", MARKUP)
        expect(page.locator("[data-agent]")).to_contain_text(MARKUP)
        add(page, f"{origin}/card.json", "Tide Clerk", Webhook=f"{origin}/hook")
        clerk = page.locator("[data-agent='2']")
        expect(clerk.locator("summary")).to_contain_text("healthy")
        add(page, f"{origin}/card.json", "Tide Clerk")
        expect(page.locator("dialog")).to_contain_text("already monitored")
        look(page, "monitor-add")
        press(page, "Cancel")

        replies["/card.json"] = UNSIGNED | {"securityRequirements": [], "description": MARKUP}
        expect(page.locator("[data-agent]").first).to_contain_text("no longer needs credentials")
        expect(page.locator("#agents")).to_contain_text("has been given up")
        clerk.locator("summary").click()
        sides = [json.loads(download(page, f"Bundle {side}").read_text()) for side in ("before", "after")]
        assert ["authentication-none" in json.dumps(side["report"]["findings"]) for side in sides] == [False, True]
        look(page, "monitor")
        replies["/hook"] = 204
        page.get_by_role("button", name="Send a test").first.click()
        expect(clerk).to_contain_text("webhook delivered")
        press(page, "Acknowledge")
        expect(clerk.locator("summary")).to_contain_text("healthy")

        press(page, "Edit")
        page.get_by_label("Name (optional)").fill("Harbour Clerk")
        page.get_by_label("Every").fill("2")
        press(page, "Save")
        expect(clerk).to_contain_text(f"Webhook{origin}, as json")
        expect(clerk).to_contain_text("every 2 s")

        # The keyboard is on a button in the row, and the page goes on refreshing.
        download(page, "Bundle after")
        replies["/card.json"] = 503
        expect(clerk.locator("summary")).to_contain_text("It is down")
        expect(clerk).not_to_contain_text("webhook pending")
        expect(page.get_by_role("button", name="Bundle after")).to_be_focused()

        with page.expect_event("dialog") as asked:
            press(page, "Remove")
        assert "Harbour Clerk" in asked.value.message
        expect(page.locator("[data-agent]")).to_have_count(1)

    expect(page.locator("#updated")).to_contain_text("Updated at")
    page.context.set_offline(True)
    expect(page.locator("#updated")).to_contain_text("Not updated since")
    expect(page.locator("#board")).to_have_class("stale")
    look(page, "monitor-stale")


def test_trouble_among_many(page, sign_in_link):
    replies, keys = {}, (EXAMPLE / "jwks.json").read_text()
    operator = {"authorization": f"Bearer {sign_in_link.split('=')[1]}"}
    with origin_of(lambda path, *_: replies.get(path, CARD)) as origin:
        for number in range(1, 61):
            agent = {"url": f"{origin}/{number}.json", "name": f"Clerk {number}", "jwks": keys, "intervalSeconds": 2}
            assert page.request.post("/api/monitor/agents", data=agent, headers=operator).ok
        page.goto(sign_in_link)
        expect(page.get_by_role("button", name="60 healthy")).to_be_visible()
        replies |= {"/55.json": CARD | {"name": "Edited"}, "/58.json": UNSIGNED}
        replies |= {f"/{number}.json": 503 for number in range(20, 32)}
        expect(page.get_by_role("button", name="46 healthy")).to_be_visible()
        names = page.locator("[data-agent] .who b")
        assert set(names.all_text_contents()[:2]) == {"Clerk 55", "Clerk 58"}
        look(page, "monitor-many")

        press(page, "Older events")
        expect(page.get_by_role("button", name="Newest events")).to_be_visible()
        press(page, "Next page")
        expect(names).to_have_count(10)
        press(page, "12 down")
        expect(names).to_have_count(12)
        page.get_by_label("Search").fill("clerk 31.json")
        expect(names).to_have_text(["Clerk 31"])
        page.reload()
        expect(names).to_have_text(["Clerk 31"])
