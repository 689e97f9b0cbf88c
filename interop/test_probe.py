"""`probe --send` passes real agents from the official SDKs, and finds only their known departures."""

import contextlib
import json
import socket
import subprocess
import sys
import time

import pytest
from conftest import REPOSITORY
from loopback import free_port

AGENTS = REPOSITORY / "interop/agents"
COMMANDS = {
    "python": [sys.executable, AGENTS / "python_current.py"],
    "python-0.3": [REPOSITORY / "target/venv-0.3/bin/python", AGENTS / "python_legacy.py"],
    "javascript": ["node", AGENTS / "javascript.js"],
    "adk": [REPOSITORY / "target/venv-adk/bin/python", AGENTS / "adk.py"],
}

# docs/probing.md lists these.
EACH_BINDING = ["JSONRPC", "HTTP+JSON", "GRPC"]
DEPARTURES = {
    "python": {f"{binding} 1.0 probe-send-media-type" for binding in EACH_BINDING}
    | {"GRPC 1.0 probe-version-negotiation", "GRPC 1.0 probe-version-default"},
    "python-0.3": {"JSONRPC 0.3 probe-push-delete"}
    | {
        f"HTTP+JSON 0.3 probe-{name}" for name in ["malformed-request", "streaming-refused", "push-list", "push-delete"]
    },
    "javascript": {
        f"{binding} 1.0 probe-{name}" for binding in EACH_BINDING for name in ["send-media-type", "version-patch"]
    },
    "adk": {"JSONRPC 1.0 probe-send-media-type"},
}


@contextlib.contextmanager
def running(sdk, mode):
    port, grpc_port, listener = free_port(), free_port(), f"127.0.0.1:{free_port()}"
    webhook = ["--listen", listener, "--webhook", f"http://{listener}/", "--send"]
    with subprocess.Popen([*COMMANDS[sdk], mode, str(port), str(grpc_port)], stderr=subprocess.DEVNULL) as agent:
        try:
            for _ in range(600):
                assert agent.poll() is None, "the agent did not start"
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield [f"http://127.0.0.1:{port}", "--credentials-for", f"http://127.0.0.1:{grpc_port}", *webhook]
        finally:
            agent.kill()


def checks(report, status):
    interfaces = report["probe"]["interfaces"]
    return {
        f"{interfaces[check['interface']]['binding']} {interfaces[check['interface']]['version']} {check['id']}"
        for check in report["probe"]["checks"]
        if check["status"] == status
    }


@pytest.mark.parametrize("mode", ["plain", "full"])
@pytest.mark.parametrize("sdk", COMMANDS)
def test_official_agents_pass(tool, sdk, mode):
    with running(sdk, mode) as agent:
        result = tool("probe", *agent, "--bearer-token", "interop-token", "--format", "json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["probe"]["outcome"]) == (0, "speaks_a2a"), report["findings"]
    assert checks(report, "fail") <= DEPARTURES.get(sdk, set())
    for interface in report["probe"]["interfaces"]:
        expected = ["probe-send", "probe-get-task", "probe-cancel"] + (["probe-stream-order"] if mode == "full" else [])
        if mode == "full":
            expected += ["probe-auth-enforced", "probe-auth-verified"] if sdk != "javascript" else []
            expected += ["probe-push-delivery"] if sdk != "adk" else []
        names = {f"{interface['binding']} {interface['version']} {check}" for check in expected}
        assert names <= checks(report, "pass") or (interface["binding"], interface["version"]) == ("GRPC", "0.3")


def test_without_credentials_a_guarded_agent_is_incomplete(tool):
    with running("python", "full") as agent:
        result = tool("probe", *agent, "--profile", "v1.0", "--format", "json")
    passed = {name.split()[-1] for name in checks(json.loads(result.stdout), "pass")}
    outside = ["reachable", "auth-enforced", "auth-verified", "auth-declared", "extended-card-protected"]
    assert (result.returncode, passed) == (3, {f"probe-{name}" for name in outside})
