"""URLs, on loopback."""

import asyncio
import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from a2a.client.errors import AgentCardResolutionError
from a2a_evidence import Inspector, Rejected
from a2a_evidence.sdk import VerifyingResolver


@contextlib.contextmanager
def serving(body, before_answer=lambda: None):
    """Yields an origin, and the path and Authorization of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["authorization"]))
            before_answer()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def test_a_private_address_needs_leave(example):
    with serving(example("unsigned-card.json")) as (origin, requests):
        refused = Inspector(own_origins=["http://127.0.0.1:1"]).scan(origin)
        assert (refused.decision, refused.to_dict()["incomplete"]["reason"], requests) == (None, "address_refused", [])
        assert "`own_origins`" in refused.summary
        assert Inspector(own_origins=[origin]).scan(origin).passed
        assert Inspector(allow_private=True).scan(origin).passed


def test_credentials_go_only_to_their_origin(example):
    card = example("unsigned-card.json")
    with serving(card) as (home, at_home), serving(card) as (other, elsewhere):
        inspector = Inspector(allow_private=True, credentials={home: {"bearer_token": "t0ken"}})
        assert inspector.scan(home).passed and inspector.scan(other).passed
        assert (at_home[0][1], elsewhere[0][1]) == ("Bearer t0ken", None)


def test_many_scans_wait_together_on_one_event_loop(example):
    everyone = threading.Barrier(64, timeout=8)

    async def scan_all(origin):
        inspector = Inspector(allow_private=True)
        return await asyncio.gather(*(inspector.scan_async(origin) for _ in range(everyone.parties)))

    with serving(example("unsigned-card.json"), everyone.wait) as (origin, _):
        assert all(report.passed for report in asyncio.run(scan_all(origin)))


def test_cancelling_closes_the_connection():
    async def cancel_once_connected(listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        scan = asyncio.create_task(Inspector(allow_private=True, timeout=600).scan_async(url))
        connection, _ = await asyncio.to_thread(listener.accept)
        scan.cancel()
        return connection

    with socket.create_server(("127.0.0.1", 0)) as listener, asyncio.run(cancel_once_connected(listener)) as connection:
        connection.settimeout(10)
        assert connection.makefile("rb").read()[:4] in (b"GET ", b"")


def test_scans_survive_a_fork_ctrl_c_and_an_exit(example, run):
    program = """
import asyncio, os, signal, socket, sys, threading
from a2a_evidence import Inspector
inspector = Inspector(allow_private=True, timeout=600)
assert inspector.scan(sys.argv[1]).passed
if os.fork() == 0:
    sys.exit(0 if inspector.scan(sys.argv[1]).passed else 1)
print(os.wait()[1])
silent = socket.create_server(("127.0.0.1", 0))
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    inspector.scan(f"http://127.0.0.1:{silent.getsockname()[1]}")
except KeyboardInterrupt:
    print("interrupted")
loop = asyncio.new_event_loop()
unfinished = [loop.create_task(inspector.scan_async(sys.argv[1])) for _ in range(50)]
loop.run_until_complete(unfinished[0])
"""
    with serving(example("unsigned-card.json")) as (origin, _):
        assert run("python", program, origin, has_sdk=False) == "0\ninterrupted"


def test_the_resolver_takes_the_sdks_arguments(example):
    def resolve(resolver, **arguments):
        return asyncio.run(resolver.get_agent_card(**arguments))

    inspector = Inspector(allow_private=True, jwks=example("jwks.json"))
    with serving(b"\xef\xbb\xbf" + example("card.json")) as (origin, requests):
        assert resolve(VerifyingResolver(origin, inspector, "/a.json")).name == "Tide Clerk"
        assert resolve(VerifyingResolver(f"{origin}/b/", inspector), relative_card_path="/c.json").skills
        assert [path for path, _ in requests] == ["/a.json", "/b/c.json"]
        with pytest.raises(TypeError, match="http_kwargs"):
            resolve(VerifyingResolver(origin, inspector), http_kwargs={"timeout": 1})
        with pytest.raises(AgentCardResolutionError, match="is not public") as raised:
            resolve(VerifyingResolver(origin))
        assert isinstance(raised.value, Rejected)
        policy = raised.value.report.to_dict()["policy"]
        assert (policy["name"], policy["requireSignature"]) == ("interop", True)


@pytest.mark.parametrize(
    ("options", "is_accepted"), [({}, False), ({"require_signature": False}, True), ({"policy": "interop"}, True)]
)
def test_network_settings_alone_do_not_let_an_unsigned_card_through(options, is_accepted, example):
    with serving(example("unsigned-card.json")) as (origin, _):
        resolver = VerifyingResolver(origin, Inspector(allow_private=True, **options))
        with contextlib.nullcontext() if is_accepted else pytest.raises(Rejected, match="signature-required"):
            assert asyncio.run(resolver.get_agent_card()).name == "Tide Clerk"
