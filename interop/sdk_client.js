// Usage: node sdk_client.js JWKS CARD...   Prints what @a2a-js/sdk makes of each card, and of its signature.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { AgentCard, verifyAgentCardSignature } from "@a2a-js/sdk";
import { DefaultAgentCardResolver } from "@a2a-js/sdk/client";

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

const [keysPath, ...cardPaths] = process.argv.slice(2);
/** @type {(import("node:crypto").webcrypto.JsonWebKey & { kid?: string })[]} */
const keys = readJson(keysPath).keys;
const verify = verifyAgentCardSignature(async (kid) => createPublicKey({ key: keys.find((key) => key.kid === kid) ?? {}, format: "jwk" }));
// The SDK logs every failed signature.
console.debug = () => {};

/** The resolver hands on some cards as they came, and parses others. @param {any} json */
function resolved(json) {
  try {
    const card = new DefaultAgentCardResolver().normalizeAgentCard(json);
    return card === json ? card : AgentCard.toJSON(card);
  } catch {
    return null;
  }
}

const results = [];
for (const path of cardPaths) {
  results.push({ card: resolved(readJson(path)), accepted: await verify(readJson(path)).then(() => true, () => false) });
}
console.log(JSON.stringify(results));
