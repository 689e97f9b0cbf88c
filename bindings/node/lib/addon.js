// The native module, as src/lib.rs defines it.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { addonUrl } from "./addon-url.js";

/**
 * @import { Decision, Verdict } from "a2a-evidence"
 * @typedef {[decision: Decision | null, verdict: Verdict | null, summary: string, json: string, cardText: string | null]} Outcome
 * @typedef {object} NativeInspector
 * @property {(card: Uint8Array, url?: string, name?: string) => Outcome} inspect
 * @property {(url: string, forResolver: boolean) => Promise<Outcome>} scan
 * @typedef {{ kid(): string, jwks(): string, sign(card: Uint8Array): [string, string[]] }} NativeSigner
 * @typedef {object} Addon
 * @property {new (options: string) => NativeInspector} Inspector
 * @property {new (options: string) => NativeSigner} Signer
 * @property {(algorithm: string) => string} generateKey
 */

/** @returns {Addon} */
function load() {
  try {
    return createRequire(import.meta.url)(fileURLToPath(addonUrl));
  } catch (cause) {
    const platform = `${process.platform}-${process.arch}`;
    throw new Error(`a2a-evidence has no working addon for ${platform}; build one with \`npm run build\` in a checkout`, { cause });
  }
}

export const addon = load();
