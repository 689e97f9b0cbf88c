import { addon } from "./addon.js";
import { cardBytes, checkedOptions, isPlainObject, optionsJson } from "./values.js";

export class Signer {
  #native;

  /** @param {import("a2a-evidence").Text} key @param {import("a2a-evidence").SignerOptions} [options] */
  constructor(key, options = {}) {
    this.#native = new addon.Signer(optionsJson({ ...checkedOptions(options), key }));
    this.kid = this.#native.kid();
    this.jwks = this.#native.jwks();
  }

  /** @param {import("a2a-evidence").Text | object} card */
  sign(card) {
    const [text, warnings] = this.#native.sign(cardBytes(isPlainObject(card) ? JSON.stringify(card) : card));
    return { text, warnings };
  }
}

/** @param {"ES256" | "EdDSA"} [algorithm] */
export const generateKey = (algorithm = "ES256") => addon.generateKey(String(algorithm));
