import { AGENT_CARD_PATH, AgentCard } from "@a2a-js/sdk";
import { DefaultAgentCardResolver } from "@a2a-js/sdk/client";
import { Inspector, scanForResolver } from "./inspector.js";
import { checkedOptions, refuseOthers, urlText, wrongType } from "./values.js";

export class VerifyingResolver {
  #inspector;
  #path;
  #parser;

  /** @param {import("a2a-evidence").Inspector} [inspector] @param {import("a2a-evidence/sdk").ResolverOptions} [options] */
  constructor(inspector = new Inspector({ requireSignature: true }), options = {}) {
    if (!(inspector instanceof Inspector)) throw wrongType("the first argument must be an Inspector");
    const { path, legacyCompat, ...others } = checkedOptions(options);
    refuseOthers(others);
    this.#inspector = inspector;
    this.#path = path;
    this.#parser = new DefaultAgentCardResolver({ legacyCompat });
  }

  /** @param {string | URL} baseUrl @param {string} [path] */
  async resolve(baseUrl, path = this.#path) {
    const isUsual = !path || path === AGENT_CARD_PATH;
    const report = await this.#inspector[scanForResolver](isUsual ? baseUrl : new URL(path, urlText(baseUrl)));
    return this.normalizeAgentCard(JSON.parse(report.requirePass()));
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
  return JSON.parse(text);
}
