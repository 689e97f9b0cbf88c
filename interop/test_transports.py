"""Servers that the Rust tests cannot stand in for: Node's, with only HTTP/2 or with mutual TLS."""

import json
import subprocess

import pytest
from conftest import REPOSITORY
from loopback import write_certificates

SERVER = """
const fs = require("fs");
const card = JSON.parse(fs.readFileSync(process.argv[1]));
const tls = { key: fs.readFileSync("server.key"), cert: fs.readFileSync("server.pem"), ca: fs.readFileSync("ca.pem") };
const server = require("http2").createSecureServer({ ...tls, ...JSON.parse(process.argv[2]) }, async (request, response) => {
  const body = (await request.toArray()).join("");
  const code = request.method === "GET" ? 0 : body.includes("NoSuchMethod") ? -32601 : -32001;
  card.supportedInterfaces[0].url = `https://127.0.0.1:${server.address().port}/a2a`;
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify(code ? { jsonrpc: "2.0", id: null, error: { code, message: "No." } } : card));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


@pytest.fixture
def origin(request, tmp_path):
    write_certificates(tmp_path, ["127.0.0.1"])
    command = ["node", "-e", SERVER, REPOSITORY / "testvectors/example/unsigned-card.json", json.dumps(request.param)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        yield f"https://127.0.0.1:{server.stdout.readline().strip()}"
        server.kill()


@pytest.mark.parametrize("origin", [{"allowHTTP1": False}], indirect=True)
def test_a_server_with_only_http2_is_scanned(tool, origin):
    assert tool("scan", origin, "--ca-cert", "ca.pem").returncode == 0


@pytest.mark.parametrize("origin", [{"requestCert": True, "allowHTTP1": True}], indirect=True)
def test_a_refused_handshake_is_enforced_authentication(tool, origin):
    assert tool("scan", origin, "--ca-cert", "ca.pem").returncode == 3
    flags = ["--ca-cert", "ca.pem", "--client-cert", "server.pem", "--client-key", "server.key", "--format", "json"]
    checks = json.loads(tool("probe", origin, *flags).stdout)["probe"]["checks"]
    status = {check["id"]: check["status"] for check in checks}
    assert (status["probe-reachable"], status["probe-auth-enforced"]) == ("pass", "pass")
