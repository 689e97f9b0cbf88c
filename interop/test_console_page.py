"""The console, in Chromium."""

from playwright.sync_api import expect
from test_probe import running
from test_support import MARKUP, UNSIGNED, look, origin_of, press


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


def test_a_conversation_with_an_endpoint_on_another_origin(page, sign_in_link):
    calls = []

    def clerk(_path, headers, call):
        if headers["authorization"] != "Bearer t0ken":
            return 401
        calls.append(call)
        is_answer = "taskId" in call["params"].get("message", {})
        state, text = ("FAILED", "No such port.") if is_answer else ("INPUT_REQUIRED", "Which port?")
        message = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": text}]}
        task = {"id": "t1", "contextId": "c1", "status": {"state": f"TASK_STATE_{state}", "message": message}}
        return {"jsonrpc": "2.0", "id": call["id"], "result": task if call["method"] == "GetTask" else {"task": task}}

    def card(*_):
        return UNSIGNED | {"supportedInterfaces": [UNSIGNED["supportedInterfaces"][0] | {"url": endpoint}]}

    page.goto(sign_in_link.replace("status.html", "console"))
    summary = page.locator("#summary")
    with origin_of(clerk) as endpoint, origin_of(card) as origin:
        page.get_by_label("address").fill(origin)
        page.get_by_label("Bearer token").fill("t0ken")
        page.get_by_label("Message").fill("When is high water?")
        press(page, "Send")
        expect(summary).to_contain_text("held back")
        look(page, "console-withheld")
        page.get_by_label(f"Also send these credentials to {endpoint}").check()
        press(page, "Send")
        expect(summary).to_contain_text("Which port?")
        look(page, "console-input")

        page.get_by_label("Bearer token").press("Enter")
        with page.expect_response("**/api/task"):
            page.get_by_label("Task ID").press("Enter")
        expect(summary).to_contain_text("asks for input")
        page.get_by_label("Message").fill("Atlantis")
        press(page, "Answer the task")
        expect(summary.locator(".bad")).to_contain_text("The task failed.No such port.")
        expect(summary).to_be_in_viewport()
    assert [call["method"] for call in calls] == ["SendMessage", "GetTask", "SendMessage"]
    assert calls[2]["params"]["message"]["contextId"] == "c1"
