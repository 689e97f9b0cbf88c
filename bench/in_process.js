// Usage: node in_process.js ORIGIN...   Times the Node package beside @a2a-js/sdk, on the cards in the working folder.
import { createPublicKey } from "node:crypto";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { Worker, isMainThread, parentPort } from "node:worker_threads";
import { Inspector, Signer } from "../bindings/node/index.js";
import { VerifyingResolver } from "../bindings/node/sdk.js";
import { verifyAgentCardSignature } from "../bindings/node/node_modules/@a2a-js/sdk/dist/index.js";

const cards = readdirSync("cards").map((name) => readFileSync(`cards/${name}`));
const jwks = readFileSync("jwks.json", "utf8");
const key = createPublicKey({ key: JSON.parse(jwks).keys[0], format: "jwk" });
const verify = verifyAgentCardSignature(async () => key);
const inspector = new Inspector({ policy: "interop", jwks, caCert: "ca.pem", allowPrivate: true });

/** @param {Buffer} card */
function ours(card) {
  if (!inspector.inspect(card).passed) throw new Error("a card of the benchmark fails");
}

/** @param {Buffer} card */
const theirs = (card) => verify(JSON.parse(card.toString()));

/**
 * The median time for one item. The works take turns on each batch.
 * @template T @param {T[]} items @param {number} batch @param {((item: T) => unknown)[]} works
 */
async function microseconds(items, batch, ...works) {
  const times = works.map(() => /** @type {number[]} */ ([]));
  for (let start = 0; start < items.length; start += batch) {
    for (const [index, work] of works.entries()) {
      const started = performance.now();
      for (const item of items.slice(start, start + batch)) await work(item);
      times[index].push(((performance.now() - started) * 1000) / batch);
    }
  }
  return times.map((own) => own.sort((a, b) => a - b)[own.length >> 1]);
}

async function inThreads() {
  const workers = [0, 1].map(() => new Worker(new URL(import.meta.url)));
  const ask = (/** @type {boolean} */ isOurs) => (/** @type {number} */ start) =>
    Promise.all(workers.map((worker, half) => (worker.postMessage([isOurs, start + 250 * half]), once(worker, "message"))));
  const starts = Array.from({ length: cards.length / 500 }, (_, index) => index * 500);
  const times = await microseconds(starts, 1, ask(true), ask(false));
  await Promise.all(workers.map((worker) => worker.terminate()));
  return times.map((both) => both / 500);
}

async function main() {
  const [resolver, signer] = [new VerifyingResolver(inspector), new Signer(readFileSync("key.pem"))];
  const theirResolver = async (/** @type {string} */ origin) =>
    verify(await (await fetch(`${origin}/.well-known/agent-card.json`)).json());
  const times = {
    "A card": await microseconds(cards, 250, ours, theirs),
    "With the whole report as objects": await microseconds(cards, 250, (card) => inspector.inspect(card).toJSON(), theirs),
    "A card of 512 KiB": await microseconds(Array(20).fill(readFileSync("large.json")), 1, ours, theirs),
    "Two threads, wall per card": await inThreads(),
    "The resolver, on a new HTTPS connection": await microseconds(process.argv.slice(2), 10, (origin) => resolver.resolve(origin), theirResolver),
    "Signing a card": await microseconds(cards.slice(0, 2000), 250, (card) => signer.sign(card)),
  };
  // The event loop never turns here, which is the worst case.
  const memory = Array.from({ length: 10 }, () => {
    for (let call = 0; call < 100_000; call++) ours(cards[call % cards.length]);
    return process.memoryUsage.rss() / 1e6;
  });
  console.log(JSON.stringify({ times, memory }));
}

if (isMainThread) await main();
parentPort?.on("message", async ([isOurs, start]) => {
  for (const card of cards.slice(start, start + 250)) await (isOurs ? ours : theirs)(card);
  parentPort?.postMessage("done");
});
