"""Peak memory on the worst inputs that we know, all within the limits."""

import contextlib
import json
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import grpc
from fixtures import card, write_signed
from loopback import free_port
from measure import peak_megabytes, row, table, tool

CARD_BYTES = 512 * 1024


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def chain(leaf: Any, depth: int) -> Any:
    return leaf if depth == 0 else [chain(leaf, depth - 1)]


def in_params(value: Any) -> dict[str, Any]:
    return {"capabilities": {"extensions": [{"uri": "urn:x", "params": value}]}}


# Root members for a count, and a variant that makes two cards differ everywhere.
SHAPES: dict[str, Callable[[int, int], dict[str, Any]]] = {
    "Numbers for skills": lambda count, variant: {"skills": [variant] * count},
    "Empty skills": lambda count, variant: (
        {"skills": [{}] * count, "url": f"https://{variant}.example.com"}
        | {"supportedInterfaces": card()["supportedInterfaces"]}
    ),
    "Nested lists that SDKs prune": lambda count, variant: in_params({"a": [chain([variant, None], 56)] * count}),
    "Unsigned values under a long name": lambda count, variant: in_params(
        {"~" * 220: {"a": variant} | {f"{number:x}": [] for number in range(count)}}
    ),
    "Control characters": lambda count, variant: {
        "~" * 240: {f"\x7f{number:x}": f'{variant}<"\x7f' * 4 for number in range(count)}
    },
    "Empty requirements of a hybrid": lambda count, variant: {
        "url": "https://agent.example.com/a2a",
        "security": [variant, {}] * count,
    },
    "Interfaces of a 0.3 card": lambda count, variant: {
        "url": "https://agent.example.com/a2a",
        "protocolVersion": f"0.{variant}",
        "additionalInterfaces": [{"url": variant}] * count,
    },
    "Numbers for modes": lambda count, variant: {"defaultInputModes": [variant] * count + [None]},
    "Skills that every profile rewrites": lambda count, variant: {
        "url": "https://agent.example.com/a2a",
        "skills": [{"tags": [variant, ""]}, *[variant] * 4] * count,
    },
}


def write_largest(path: str, shape: Callable[[int, int], dict[str, Any]], variant: int, signatures: list[Any]) -> None:
    def text(count: int) -> str:
        return compact(card(1) | shape(count, variant) | {"signatures": signatures})

    low, high = 1, CARD_BYTES
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if len(text(middle).encode()) <= CARD_BYTES else (low, middle)
    Path(path).write_text(text(low))


def cards() -> None:
    # Eight signatures that hold only under an SDK's profile, or under none: every payload is built.
    write_signed("signed.json", card(1) | in_params({"~" * 220: {"a": 0}}))
    signatures = json.loads(Path("signed.json").read_text())["signatures"] * 8
    outputs = " ".join(f"--output {name}=out.{name}" for name in ("json", "sarif", "junit", "html"))
    commands = {
        "`scan`, all outputs": f"scan {{0}}-0.json --jwks jwks.json {outputs} --bundle {{0}}.bundle --attest key.pem",
        "`scan --baseline`": "scan {0}-1.json --jwks jwks.json --baseline {0}.bundle --format json --bundle out.bundle",
        "`diff`": "diff {0}-0.json {0}-1.json --jwks jwks.json --format json",
        "`replay`": "replay out.bundle --policy strict --format sarif",
        "`sign`": "sign {0}-0.json --key key.pem",
    }
    table("Peak MB, cards of 512 KiB", *commands)
    for index, (name, shape) in enumerate(SHAPES.items()):
        for variant in (0, 1):
            write_largest(f"{index}-{variant}.json", shape, variant, signatures)
        row(name, *(f"{peak_megabytes(tool(line.format(index))):.0f}" for line in commands.values()))


@contextlib.contextmanager
def answering(get: Callable[[bool], bytes], post: Callable[[Any], bytes]) -> Iterator[str]:
    """`get` is told whether the request names a version, and `post` the call's ID."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, body: bytes) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Vary", "A2A-Version")
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self) -> None:
            self.answer(get("A2A-Version" in self.headers))

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(post(json.loads(body)["id"] if body.endswith(b"}") else None))

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def probed(binding: str, address: Callable[[str], str], post: Callable[[Any], bytes]) -> float:
    def served(_: bool) -> bytes:
        interface = {"url": address(origin), "protocolBinding": binding, "protocolVersion": "1.0"}
        interfaces = [interface | {"tenant": f"t{number}"} for number in range(16)]
        return compact(card(1) | {"supportedInterfaces": interfaces}).encode()

    with answering(served, post) as origin:
        return peak_megabytes(tool(f"probe {origin} --send --bearer-token a-token"))


def field(number: int, content: bytes) -> bytes:
    length, size = bytearray(), len(content)
    while size >= 128:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def probed_over_grpc(message: bytes) -> float:
    class Everything(grpc.GenericRpcHandler):
        def service(self, _: Any) -> Any:
            return grpc.unary_unary_rpc_method_handler(lambda *_: message)

    server = grpc.server(ThreadPoolExecutor(4), handlers=[Everything()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        return probed("GRPC", lambda _: f"127.0.0.1:{port}", lambda _: b"")
    finally:
        server.stop(0)


def others() -> None:
    table("Other inputs", "Peak MB")
    peaks = []
    for index in range(len(SHAPES)):
        texts = [Path(f"{index}-{variant}.json").read_bytes() for variant in (0, 1)]
        with answering(texts.__getitem__, lambda _: b"") as origin:
            line = f"scan {origin} --jwks jwks.json --baseline {index}.bundle --bundle out.bundle --format json"
            peaks.append(peak_megabytes(tool(line)))
    row("The worst of those, with a second card for 0.3 clients and a baseline", f"{max(peaks):.0f}")

    with answering(lambda _: Path("1-0.json").read_bytes(), lambda _: b"") as origin:
        fleet = tool(f"scan {' '.join([origin] * 96)} --jwks jwks.json --format jsonl")
        row("96 URLs that serve such a card", f"{peak_megabytes(fleet):.0f}")

    task = {"id": "t", "status": {"state": "TASK_STATE_WORKING"}}
    dense = compact(task | {"metadata": [{"a": "x" * 150}] * 49_000})
    peak = probed("JSONRPC", str, lambda call: f'{{"jsonrpc":"2.0","id":{json.dumps(call)},"result":{dense}}}'.encode())
    row("16 interfaces that answer with 8 MiB and 100,000 JSON values", f"{peak:.0f}")
    start = field(1, b"t") + field(3, b"\x08\x02")
    messages = [start + field(5, b"") * 2_000_000, start + field(4, field(4, b"")) * 49_000]
    messages += [start + field(2, b"\x01" * 4_000_000), start + field(2, b"x" * 4_000_000)]
    row("16 gRPC interfaces that answer with up to 4 MiB", f"{max(map(probed_over_grpc, messages)):.0f}")

    bundle = json.loads(Path("0.bundle").read_text())
    Path("dense.bundle").write_text(compact(bundle | {"report": {"findings": [{"a": 0}] * 12_500_000}}))
    row("`replay` of a bundle of 100 MB with a dense report", f"{peak_megabytes(tool('replay dense.bundle')):.0f}")
    row("The service, under visitors who send those cards and read no answer", f"{visited():.0f}")


def visited() -> float:
    port = free_port()
    command = tool(f"serve --listen 127.0.0.1:{port} --data memory-data --trusted-proxy 127.0.0.1")

    def ask(visitor: int, path: str, body: dict[str, Any]) -> socket.socket:
        data, stream = json.dumps(body).encode(), socket.create_connection(("127.0.0.1", port))
        head = f"POST {path} HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: 192.0.2.{visitor}\r\nContent-Length: {len(data)}"
        stream.sendall(head.encode() + b"\r\n\r\n" + data)
        stream.recv(1)
        return stream

    def visit(visitor: int) -> socket.socket:
        old, new = ({"card": Path(f"{visitor % len(SHAPES)}-{variant}.json").read_text()} for variant in (0, 1))
        path, body = ("/view/scan", old) if visitor % 2 else ("/view/diff", {"old": old, "new": new})
        return ask(visitor, path, body | {"jwks": Path("jwks.json").read_text()})

    def stall(size: int) -> socket.socket:
        stream = socket.create_connection(("127.0.0.1", port))
        head = f"POST /api/scan HTTP/1.1\r\nHost: a\r\nX: {'x' * 32_000}\r\nContent-Length: {size + 1}\r\n\r\n"
        stream.sendall(head.encode() + b" " * size)
        return stream

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline()
        streams = [stall(size) for size in [4_000_000] * 6 + [32_000] * 950]
        with ThreadPoolExecutor(4) as visitors:
            streams += visitors.map(visit, range(60))
        status = Path(f"/proc/{process.pid}/status").read_text()
        for stream in streams:
            stream.close()
        process.kill()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def memory() -> None:
    cards()
    others()
