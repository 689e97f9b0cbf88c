/** Verify and sign A2A Agent Cards. A bad card is a report, and a bad argument is an exception. */

export type Decision = "pass" | "fail";
export type Verdict = "verified" | "does_not_verify" | "not_accepted" | "key_unavailable" | "unsigned";
/** Text, or its bytes. */
export type Text = string | ArrayBufferView | ArrayBuffer;
/** A path, or a `file:` URL. */
export type Path = string | URL;

/** What is sent to one origin, and to no other. */
export interface Credentials {
  bearerToken?: string;
  headers?: Record<string, string>;
  clientCert?: Path;
  clientKey?: Path;
  oauthTokenUrl?: string;
  oauthClientId?: string;
  oauthSecret?: string;
  oauthScope?: string;
}

export interface InspectorOptions {
  /** `default`, `strict`, `interop`, or a policy file. With a lock file, and in a resolver, the default is `interop`. */
  policy?: Path;
  /** Fail a card unless a signature is verified. In a resolver this is the default, unless there is a policy or a lock file. */
  requireSignature?: boolean;
  /** The least severity that fails a card. */
  failOn?: "critical" | "high" | "medium" | "low" | "none";
  /** The text of a key set. One of its keys must then have signed, and none is fetched. */
  jwks?: Text | { keys: readonly object[] };
  /** A lock file. Each card is held to its entry, and one without an entry fails. */
  lock?: Path;
  /** For each origin, what to send to it. */
  credentials?: Record<string, Credentials>;
  /** PEM files with certificates to trust besides the system's. */
  caCert?: Path | readonly Path[];
  /** Origins that you chose yourself. They may be private, and may go through your proxy. */
  ownOrigins?: readonly (string | URL)[];
  /** Let any URL lead to a private address. */
  allowPrivate?: boolean;
  /** Seconds for one retrieval, 8 by default. A scan has 2.5 times as long. */
  timeout?: number;
  /** Further tries after a network fault, a timeout, 429 or 5xx. */
  retries?: number;
}

export interface InspectOptions {
  /** Where the card is published. It selects the pins and the lock's entry. */
  url?: string | URL;
  /** What the report calls the card. */
  name?: string;
}

/** A policy, with the keys and network settings to apply it with. Build one, and use it for every card. */
export class Inspector {
  /** Throws if an option, or a file that it names, cannot be used. */
  constructor(options?: InspectorOptions);
  /** Judges the bytes that arrived. It opens no socket, so only supplied, pinned and locked keys can verify. */
  inspect(card: Text, options?: InspectOptions): Report;
  /** Fetches a card and its keys, and judges it. A card that cannot be had gives a report without a decision. */
  scan(url: string | URL): Promise<Report>;
}

export interface Finding {
  rule: string;
  severity: "critical" | "high" | "medium" | "low" | "info";
  /** Whether it fails the card. */
  blocking: boolean;
  /** A JSON Pointer into the card. */
  pointer: string;
  line: number;
  column: number;
  message: string;
  fix: string;
}

/** The command line's JSON report. `report.schema.json` describes the other members. */
export interface ReportJson {
  status: "complete" | "incomplete";
  decision?: Decision;
  incomplete?: { reason: string; message: string };
  signature?: { verdict: Verdict; signatures: Record<string, unknown>[] };
  findings: Finding[];
  [member: string]: unknown;
}

/** The evidence from one inspection. Trust a card only if `passed` is true. */
export class Report {
  private constructor();
  /** Whether the inspection was complete, and the card passes the policy. */
  readonly passed: boolean;
  /** Null when the card, or a key that the decision needs, was not retrieved. */
  readonly decision: Decision | null;
  /** What the signatures show. Null when no card was retrieved. */
  readonly verdict: Verdict | null;
  /** Why the inspection ended as it did, on one line that is safe to log. */
  readonly summary: string;
  /** The very text that was judged, if it passed. */
  readonly cardText: string | null;
  /** The whole report. Each call builds a new one. */
  toJSON(): ReportJson;
  /** Returns `cardText`, or throws `Rejected` if the inspection failed or was incomplete. */
  requirePass(): string;
}

/** A card did not pass. The message says why, and `report` has the evidence. */
export class Rejected extends Error {
  constructor(report: Report);
  readonly report: Report;
}

export interface SignerOptions {
  /** For encrypted PEM. */
  passphrase?: string;
  /** The key's ID. The default is its thumbprint. */
  kid?: string;
  /** Where you publish `jwks`, if not at `/.well-known/jwks.json`. It must be on the card's origin. */
  jku?: string;
}

export interface SignedCard {
  /** The JSON to serve. Only `signatures` was rewritten. */
  text: string;
  /** Which official SDK will refuse it, and whether it fails the default policy. */
  warnings: string[];
}

/** Signs cards with one key. */
export class Signer {
  /** @param key A P-256, P-384, Ed25519 or RSA private key, as the text of PEM or a JWK. */
  constructor(key: Text, options?: SignerOptions);
  readonly kid: string;
  /** The text of the public key set. */
  readonly jwks: string;
  /** Signs a card in its JSON form, and verifies the result. Throws if it cannot be signed. */
  sign(card: Text | object): SignedCard;
}

/** A new private key, as PEM text. Keep it secret. */
export function generateKey(algorithm?: "ES256" | "EdDSA"): string;
