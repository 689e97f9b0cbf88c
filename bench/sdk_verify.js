// Usage: node sdk_verify.js JWKS CARD...   Prints whether @a2a-js/sdk accepts each card.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { verifyAgentCardSignature } from "../interop/node_modules/@a2a-js/sdk/dist/index.js";

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

const [keysPath, ...cardPaths] = process.argv.slice(2);
const key = createPublicKey({ key: readJson(keysPath).keys[0], format: "jwk" });
const verify = verifyAgentCardSignature(async () => key);
// The SDK logs every failed signature.
console.debug = () => {};

const accepted = [];
for (const path of cardPaths) {
  accepted.push(await verify(readJson(path)).then(() => true, () => false));
}
console.log(JSON.stringify(accepted));
