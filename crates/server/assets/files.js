// Files that are chosen or dropped, read into the fields of a form.
import { attempt, field } from "./common.js";

const FILE_BYTES = 512 * 1024;

/** @param {File} file @param {"readAsText" | "readAsDataURL"} how @returns {Promise<string>} */
const read = (file, how) =>
  new Promise((resolve, reject) => {
    if (file.size > FILE_BYTES) throw new Error(`${file.name} is larger than the limit of 512 KiB.`);
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result)));
    reader.addEventListener("error", () => reject(new Error(`${file.name} cannot be read.`)));
    reader[how](file);
  });

/**
 * @param {HTMLFormElement} form
 * @param {() => string} cardField Where a dropped card goes.
 * @param {(name: string) => void} onFilled
 */
export function takeFiles(form, cardField, onFilled) {
  /** Files as they were opened, by field. @type {Map<string, {text: string, cardBase64: string}>} */
  const opened = new Map();
  let reading = Promise.resolve();

  /** @param {string} name @param {string} text */
  const caption = (name, text) => form.querySelector(`[data-names="${name}"]`)?.replaceChildren(text);

  /** @param {string} name @param {string} text */
  function put(name, text) {
    field(form, name).value = text;
    opened.delete(name);
    caption(name, "");
    field(form, name).closest("details")?.setAttribute("open", "");
    onFilled(name);
  }

  /** @param {File} file @param {string | undefined} chosen The field, if the user picked one. */
  async function fill(file, chosen) {
    // After a refused file, the last one's contents must not be taken for it.
    const [text, dataUrl] = await Promise.all([read(file, "readAsText"), read(file, "readAsDataURL")]).catch((error) => {
      put(chosen ?? cardField(), "");
      throw error;
    });
    const name = chosen ?? (/^\s*\{\s*"keys"/.test(text) ? "jwks" : cardField());
    put(name, text);
    opened.set(name, { text: field(form, name).value, cardBase64: dataUrl.split(",")[1] ?? "" });
    caption(name, `${file.name}, as it was at ${new Date().toLocaleTimeString()}`);
  }

  /** @param {File[]} files @param {string | undefined} chosen */
  function fillAll(files, chosen) {
    reading = reading.then(() => attempt(async () => {
      for (const file of files) await fill(file, chosen);
    }));
  }

  form.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.files)) return;
    fillAll([...target.files], target.dataset.fills);
    // Otherwise, choosing the same file again would go unnoticed.
    target.value = "";
  });
  form.addEventListener("input", ({ target }) => target instanceof HTMLTextAreaElement && caption(target.name, ""));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (!files.length) return;
    event.preventDefault();
    fillAll(files, event.target instanceof HTMLTextAreaElement && files.length === 1 ? event.target.name : undefined);
  });

  return {
    put,
    /** Resolves once every chosen file is in its field. */
    settled: () => reading,
    /** A file is judged by its own bytes, as on the command line, until it is edited. @param {string} name */
    cardIn(name) {
      const [file, card] = [opened.get(name), field(form, name).value];
      return file?.text === card ? { cardBase64: file.cardBase64 } : { card };
    },
  };
}
