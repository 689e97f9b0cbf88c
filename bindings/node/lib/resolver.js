import { AGENT_CARD_PATH, AgentCard } from "@a2a-js/sdk";
import { DefaultAgentCardResolver } from "@a2a-js/sdk/client";
import { Inspector, scanForResolver } from "./inspector.js";
import { checkedOptions, isPlainObject, refuseOthers, urlText, wrongType } from "./values.js";

export class VerifyingResolver {
  #inspector;
  #path;
  #parser;

  /** @param {import("a2a-evidence").Inspector} [inspector] @param {import("a2a-evidence/sdk").ResolverOptions} [options] */
  constructor(inspector = new Inspector(), options = {}) {
    if (!(inspector instanceof Inspector)) throw wrongType("the first argument must be an Inspector");
    const { path, legacyCompat, ...others } = checkedOptions(options);
    refuseOthers(others);
    if (legacyCompat !== undefined && !isPlainObject(legacyCompat)) throw wrongType("write `legacyCompat: { enabled: true }`");
    this.#inspector = inspector;
    this.#path = path;
    this.#parser = new DefaultAgentCardResolver({ legacyCompat });
  }

  /** @param {string | URL} baseUrl @param {string} [path] */
  async resolve(baseUrl, path = this.#path) {
    const isUsual = !path || path === AGENT_CARD_PATH;
    const report = await this.#inspector[scanForResolver](isUsual ? baseUrl : new URL(path, urlText(baseUrl)));
    // The SDK's resolver passes most cards on as raw JSON, in which its client misses snake_case names, trips over
    // null, and finds no scheme. The policy judged what the SDK's own parser reads there, so such cards go through it.
    let needsParser = false;
    const card = JSON.parse(report.requirePass(), (name, value) => {
      needsParser ||= value === null || name.includes("_") || name === "securitySchemes";
      return value;
    });
    const isV1 = (card.supportedInterfaces ?? card.supported_interfaces)?.length > 0;
    return isV1 && needsParser ? AgentCard.fromJSON(card) : this.normalizeAgentCard(card);
  }

  /** @param {unknown} card */
  normalizeAgentCard(card) {
    return this.#parser.normalizeAgentCard(card);
  }
}

/** @param {AgentCard} card @param {import("a2a-evidence").Signer} signer @returns {AgentCard} */
export function signCard(card, signer) {
  // The SDK serves its typed schemes as they are in memory, which no other client can read.
  const isTyped = Object.values(card.securitySchemes ?? {}).some((entry) => entry.scheme?.$case);
  const { text, warnings } = signer.sign(isTyped ? Object(AgentCard.toJSON(card)) : card);
  for (const warning of warnings) process.emitWarning(warning, "AgentCardWarning");
  return Object.defineProperty(AgentCard.fromJSON(JSON.parse(text)), "toJSON", { value: () => JSON.parse(text) });
}
