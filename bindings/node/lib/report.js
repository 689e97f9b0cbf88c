/** @import { Outcome } from "./addon.js" */

export class Report {
  #json;
  #cardText;

  /** @param {Outcome} outcome */
  constructor([decision, verdict, summary, json, cardText]) {
    this.passed = decision === "pass";
    this.decision = decision;
    this.verdict = verdict;
    this.summary = summary;
    this.#json = json;
    this.#cardText = cardText;
  }

  get cardText() {
    return this.#cardText;
  }

  toJSON() {
    return JSON.parse(this.#json);
  }

  requirePass() {
    if (this.#cardText === null) throw new Rejected(this);
    return this.#cardText;
  }
}

export class Rejected extends Error {
  name = "Rejected";

  /** @param {import("a2a-evidence").Report} report */
  constructor(report) {
    super(`The Agent Card was rejected. ${report.summary}`);
    this.report = report;
  }
}
