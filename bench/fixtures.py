"""The cards and servers that the benchmark runs against, made in the working folder."""

import contextlib
import json
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec
from loopback import Identity, free_port, private_pem, write_certificates
from measure import REPOSITORY, output_of, tool

FILES = 10_000
ORIGINS = 200
CARD_PATH = "/.well-known/agent-card.json"
KEYS_PATH = "/.well-known/jwks.json"


def card(skills: int = 5, origin: str = "https://agent.example.com") -> dict[str, Any]:
    """With five skills and a signature, about 3 KB."""
    base: dict[str, Any] = json.loads((REPOSITORY / "testvectors/example/unsigned-card.json").read_text())
    base["supportedInterfaces"][0]["url"] = f"{origin}/a2a"
    base["skills"] = [
        {
            "id": f"tide-{number}",
            "name": f"Tide table {number}",
            "description": "Gives the times and heights of high and low water at a named port, for up to a week ahead.",
            "tags": ["tides", "harbours", "forecast"],
            "examples": ["When is the next high water at Saint-Malo?"],
        }
        for number in range(skills)
    ]
    return base


def write_signed(path: str, unsigned: dict[str, Any], flags: str = "--key key.pem", indent: int | None = 2) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(unsigned, indent=indent, separators=None if indent else (",", ":")))
    output_of(tool(f"sign {path} --out {path} {flags}"))


def write_distinct(folder: str, count: int) -> None:
    """Cards that differ in content and signature, so that no result can be reused."""
    for number in range(count):
        unsigned = card() | {"name": f"Tide Clerk {number}"}
        write_signed(f"{folder}/{number}.json", unsigned, f"--key key.pem --jku https://agent.example.com{KEYS_PATH}")


def write_chains(addresses: list[str]) -> None:
    """As public authorities issue them: each server's own certificate, below an intermediate and a P-384 root."""
    root = Identity("root", ec.SECP384R1())
    intermediate = Identity("intermediate", ec.SECP256R1(), root)
    Path("ca.pem").write_bytes(root.pem)
    for address in addresses:
        server = Identity(address, ec.SECP256R1(), intermediate, [address])
        Path(f"{address}.pem").write_bytes(server.pem + intermediate.pem + private_pem(server.key))


@contextlib.contextmanager
def nginx(has_chains: bool = False) -> Iterator[tuple[list[str], list[str]]]:
    """Serves a signed card and its keys on 127.0.0.1 to .200. Yields the prompt origins and the slow ones.

    All share one certificate, unless the prompt ones have chains.
    """
    addresses = [f"127.0.0.{number + 1}" for number in range(ORIGINS)]
    write_certificates(Path(), addresses)
    if has_chains:
        write_chains(addresses)
    fast, slow = free_port(), free_port()
    for address in addresses:
        for port in (fast, slow):
            origin = f"https://{address}:{port}"
            write_signed(
                f"www/{address}-{port}/card.json", card(origin=origin), f"--key key.pem --jku {origin}{KEYS_PATH}"
            )
    here = Path.cwd()

    def listen(port: int) -> str:
        return " ".join(f"listen {address}:{port} ssl;" for address in addresses)

    files = f"""location = /card {{ alias {here}/www/$server_addr-$server_port/card.json; }}
        location = /keys {{ alias {here}/jwks.json; }}"""
    own = [f"listen {at}:{fast} ssl; ssl_certificate {at}.pem; ssl_certificate_key {at}.pem;" for at in addresses]
    prompt = "\n".join(
        f"server {{ {where} {files} rewrite ^{CARD_PATH}$ /card; rewrite ^{KEYS_PATH}$ /keys; }}"
        for where in (own if has_chains else [listen(fast)])
    )
    Path("nginx.conf").write_text(f"""
        load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
        daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
        http {{
            access_log off; default_type application/json; expires 5m;
            client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
            ssl_certificate server.pem; ssl_certificate_key server.key; ssl_protocols TLSv1.2 TLSv1.3;
            {prompt}
            server {{ {listen(slow)} {files}
                location = {CARD_PATH} {{ echo_sleep 0.2; echo_exec /card; }}
                location = {KEYS_PATH} {{ echo_sleep 0.2; echo_exec /keys; }} }}
        }}""")
    server = subprocess.Popen(["nginx", "-p", str(here), "-c", "nginx.conf", "-e", "nginx.log"])
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection((addresses[-1], slow)):
                break
            time.sleep(0.05)
        yield (
            [f"https://{address}:{fast}" for address in addresses],
            [f"https://{address}:{slow}" for address in addresses],
        )
    finally:
        server.terminate()
        server.wait()
