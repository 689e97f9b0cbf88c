import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { Inspector, Rejected, Signer, generateKey } from "a2a-evidence";
import { VerifyingResolver } from "a2a-evidence/sdk";

const example = (name) => readFileSync(new URL(`../../../testvectors/example/${name}`, import.meta.url));
const [card, unsigned, keys] = ["card.json", "unsigned-card.json", "jwks.json"].map(example);
const entry = JSON.stringify(new URL("../index.js", import.meta.url));

/** Answers once `together` requests are waiting. */
async function serve(context, body, together = 1) {
  const [requests, waiting] = [[], []];
  const server = createServer((request, response) => {
    requests.push([request.url, request.headers.authorization]);
    if (waiting.push(response) < together) return;
    for (const held of waiting.splice(0)) held.setHeader("content-type", "application/json").end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, server };
}

test("every form of a card and its keys gives one result", () => {
  const inside = Buffer.concat([Buffer.from("xx"), card]).subarray(2);
  for (const jwks of [keys, String(keys), JSON.parse(keys)]) {
    for (const given of [card, String(card), inside, new Uint8Array(card).buffer, Buffer.from(`\ufeff${card}`, "utf16le")]) {
      const report = new Inspector({ jwks }).inspect(given, { url: new URL("https://agent.example.com") });
      assert.deepEqual([report.passed, report.decision, report.verdict], [true, "pass", "verified"]);
      assert.equal(report.requirePass(), String(card));
      assert.equal(JSON.parse(JSON.stringify(report)).signature.verdict, "verified");
    }
  }
});

test("a bad card is a report", () => {
  const surrogate = String(unsigned).replace("Tide", "\ud800");
  for (const [given, decision] of [["", "fail"], [new Uint8Array(), "fail"], [surrogate, "fail"], ["[".repeat(1e5), null], [" ".repeat(5e6), null]]) {
    const report = new Inspector().inspect(given);
    assert.deepEqual([report.passed, report.decision, report.cardText], [false, decision, null]);
    assert.throws(() => report.requirePass(), (error) => error instanceof Rejected && error.report === report);
  }
});

test("a bad argument is an exception", async () => {
  for (const [options, message] of [
    [{ require_signature: true }, /no option `require_signature`; use .*requireSignature/],
    [{ requireSignature: "no" }, /`requireSignature` must be a boolean/],
    [{ policy: "strickt" }, /no policy strickt/],
    [{ jwks: Promise.resolve(keys) }, /`jwks` has a type/],
    [{ jwks: "" }, /cannot use `jwks`/],
    [{ timeout: NaN }, /`timeout`/],
    [{ credentials: new Map() }, /`credentials`/],
    [Object.create({ requireSignature: true }), /plain object/],
    ["interop", /plain object/],
  ]) {
    assert.throws(() => new Inspector(options), { name: "TypeError", message });
  }
  assert.throws(() => new Inspector({ lock: new URL("absent.lock", import.meta.url) }), { code: "ENOENT" });
  for (const given of [[{ name: "Parsed" }], [card, "https://agent.example.com"], [card, { URL: "x" }], [card, { url: "ftp://a" }]]) {
    assert.throws(() => new Inspector().inspect(...given), TypeError);
  }
  for (const url of [undefined, "file:///etc/hosts"]) await assert.rejects(new Inspector().scan(url), TypeError);
  assert.throws(() => new VerifyingResolver({ requireSignature: true }), TypeError);
  assert.throws(() => new VerifyingResolver(undefined, { fetchImpl: fetch }), TypeError);
});

test("a private address needs leave, and credentials go only to their origin", async (context) => {
  const [home, other] = [await serve(context, unsigned), await serve(context, unsigned)];
  const credentials = { [home.origin]: { bearerToken: "t0ken" } };
  const inspector = new Inspector({ ownOrigins: [home.origin], credentials });
  assert.ok((await inspector.scan(home.origin)).passed);
  assert.match((await inspector.scan(other.origin)).summary, /`ownOrigins`/);
  assert.ok((await new Inspector({ allowPrivate: true, credentials }).scan(other.origin)).passed);
  assert.deepEqual([home, other].map(({ requests }) => requests.map(([, token]) => token)), [["Bearer t0ken"], [undefined]]);
});

test("many scans wait together while the event loop turns", async (context) => {
  const [{ origin }, inspector] = [await serve(context, unsigned, 64), new Inspector({ allowPrivate: true })];
  const reports = await Promise.all(Array.from({ length: 64 }, () => inspector.scan(origin)));
  assert.ok(reports.every((report) => report.passed));
});

test("a worker may end in the middle of a scan", async (context) => {
  const { origin, server } = await serve(context, unsigned, 2);
  const program = `import(${entry}).then(({ Inspector }) => new Inspector({ allowPrivate: true }).scan("${origin}"))`;
  const worker = new Worker(program, { eval: true });
  await once(server, "request");
  await worker.terminate();
  assert.ok((await new Inspector({ allowPrivate: true }).scan(origin)).passed);
});

test("reports are freed within one turn of the event loop", () => {
  const program = `import { Inspector } from ${entry};
    const inspector = new Inspector();
    const after = (calls) => { while (calls--) inspector.inspect("[]", { name: "n".repeat(8000) }); gc(); return process.memoryUsage.rss(); };
    console.log(-after(2000) + after(6000));`;
  const growth = Number(execFileSync(process.execPath, ["--expose-gc", "--max-semi-space-size=1", "--input-type=module", "--eval", program]));
  assert.ok(growth < 20e6, `${growth} bytes`);
});

test("the resolver takes the SDK's arguments, and by itself requires a signature", async (context) => {
  const { origin, requests } = await serve(context, `\ufeff${card}`);
  const resolver = new VerifyingResolver(new Inspector({ allowPrivate: true, jwks: keys }), { path: "/a.json" });
  assert.equal((await resolver.resolve(origin)).name, "Tide Clerk");
  await resolver.resolve(`${origin}/b/`, "c.json");
  await resolver.resolve(`${origin}/d.json`, "");
  assert.deepEqual(requests.map(([path]) => path), ["/a.json", "/b/c.json", "/d.json"]);
  const { report } = await new VerifyingResolver().resolve(origin).catch((error) => error);
  const { name, requireSignature } = report.toJSON().policy;
  assert.deepEqual([report.decision, name, requireSignature], [null, "interop", true]);
});

test("a signer signs text and objects, and warns of a refusal", () => {
  const signer = new Signer(generateKey("EdDSA"), { kid: "k1" });
  assert.deepEqual([signer.kid, signer.sign(unsigned).warnings], ["k1", []]);
  const { text, warnings } = signer.sign({ ...JSON.parse(unsigned), "x-team": "tides" });
  assert.equal(new Inspector({ jwks: signer.jwks }).inspect(text).verdict, "verified");
  assert.match(warnings[0], /will refuse the signature/);
  assert.throws(() => signer.sign("[]"), /not an Agent Card/);
  assert.throws(() => new Signer("key.pem"), /`generateKey` makes/);
});

test("the client reads a respelled card as it was judged", async (context) => {
  const respelled = String(unsigned).replace(/"(security|protocol)(Schemes|Requirements|Binding)"/g, (_, a, b) => `"${a}_${b.toLowerCase()}"`);
  const resolver = new VerifyingResolver(new Inspector({ allowPrivate: true, policy: "interop", failOn: "critical" }));
  const [plain, snake] = [await serve(context, unsigned), await serve(context, respelled)];
  assert.deepEqual(await resolver.resolve(snake.origin), await resolver.resolve(plain.origin));
  await assert.rejects(new VerifyingResolver(new Inspector({ allowPrivate: true })).resolve(plain.origin), /signature-required/);
});
