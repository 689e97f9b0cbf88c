/** A card resolver and a signer for the official SDK, `@a2a-js/sdk` 1.0 or later. */

import type { AgentCard } from "@a2a-js/sdk";
import type { AgentCardResolver } from "@a2a-js/sdk/client";
import type { Inspector, Signer } from "./index.js";

export interface ResolverOptions {
  /** The card's path. By default the usual places are searched. */
  path?: string;
  /** Translate a 0.3 card, as the SDK's own resolver does. */
  legacyCompat?: { enabled: boolean };
}

/** Stands where the SDK's own resolver does, and returns only a card that passed. */
export class VerifyingResolver implements AgentCardResolver {
  /** @param inspector It fetches the card and decides. Unless it says otherwise, a signature is required. */
  constructor(inspector?: Inspector, options?: ResolverOptions);
  /** Parses the very text that passed. Rejects with `Rejected` if the inspection failed or was incomplete. */
  resolve(baseUrl: string | URL, path?: string): Promise<AgentCard>;
  /** The SDK's own reading of a card that you already have. It verifies nothing. */
  normalizeAgentCard(card: unknown): AgentCard;
}

/**
 * A signed copy of the card, for `agentCardHandler`. `JSON.stringify` gives the very JSON that was signed.
 * Each of the signer's warnings is emitted as a process warning.
 */
export function signCard(card: AgentCard, signer: Signer): AgentCard;
