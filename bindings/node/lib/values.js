// JavaScript's values, as the addon takes them.
import { fileURLToPath } from "node:url";
import { isAnyArrayBuffer } from "node:util/types";

/** @param {string} message */
export const wrongType = (message) => Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });

/** @param {unknown} value */
export function asBytes(value) {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isAnyArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

/** @param {unknown} card */
export function cardBytes(card) {
  if (typeof card === "string") {
    // UTF-8 would replace a lone surrogate, which is a fault of the card and must reach the report.
    return card.isWellFormed() ? Buffer.from(card) : Buffer.from(`\ufeff${card}`, "utf16le");
  }
  const bytes = asBytes(card);
  if (!bytes) throw wrongType("give the card as the bytes or text that arrived");
  return bytes;
}

/** @param {unknown} url */
export function urlText(url) {
  if (typeof url !== "string" && !(url instanceof URL)) throw wrongType("the URL must be a string or a URL");
  return String(url);
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export function isPlainObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A misspelled option could turn a check off. @param {object} others */
export function refuseOthers(others) {
  const [name] = Object.keys(others);
  if (name !== undefined) throw wrongType(`there is no option \`${name}\` here`);
}

/** @template T @param {T} options */
export function checkedOptions(options) {
  if (!isPlainObject(options)) throw wrongType("the options must be a plain object");
  return options;
}

/** @param {unknown} options */
export const optionsJson = (options) => JSON.stringify(checkedOptions(options), plain);

/**
 * Refuses what JSON would drop without a word, such as a `Map` or a promise.
 * @this {Record<string, unknown>} @param {string} name
 */
function plain(name) {
  const value = this[name];
  const bytes = asBytes(value);
  if (bytes) return { bytes: [...bytes] };
  if (value instanceof URL) return value.protocol === "file:" ? fileURLToPath(value) : value.href;
  const isScalar = value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (isScalar || Array.isArray(value) || isPlainObject(value)) return value;
  throw wrongType(`\`${name}\` has a type that no option takes`);
}
