import { addon } from "./addon.js";
import { Report } from "./report.js";
import { cardBytes, checkedOptions, optionsJson, refuseOthers, urlText, wrongType } from "./values.js";

/** `scan`, under a resolver's default policy. */
export const scanForResolver = Symbol("scanForResolver");

export class Inspector {
  #native;

  /** @param {import("a2a-evidence").InspectorOptions} [options] */
  constructor(options = {}) {
    this.#native = new addon.Inspector(optionsJson(options));
  }

  /** @param {import("a2a-evidence").Text} card @param {import("a2a-evidence").InspectOptions} [options] */
  inspect(card, options = {}) {
    const { url, name, ...others } = checkedOptions(options);
    refuseOthers(others);
    if (name !== undefined && typeof name !== "string") throw wrongType("`name` must be a string");
    return new Report(this.#native.inspect(cardBytes(card), url == null ? undefined : urlText(url), name));
  }

  /** @param {string | URL} url */
  async scan(url) {
    return new Report(await this.#native.scan(urlText(url), false));
  }

  /** @param {string | URL} url */
  async [scanForResolver](url) {
    return new Report(await this.#native.scan(urlText(url), true));
  }
}
