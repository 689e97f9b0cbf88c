// The scan and compare pages.
import { attempt, element, field, given, onClick, onSubmit, request, save } from "./common.js";

const FILE_BYTES = 512 * 1024;
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const isScan = form.id === "scan";
const textSwitch = /** @type {HTMLInputElement | null} */ (form.querySelector("[value=text]"));

/** @type {Record<string, string>} */
let answer = {};

/** Files as they were opened, by field. @type {Map<string, {text: string, cardBase64: string}>} */
const opened = new Map();

/** A file is judged by its own bytes, as on the command line, until it is edited. @param {string} name */
function cardIn(name) {
  const [file, card] = [opened.get(name), field(form, name).value];
  return file?.text === card ? { cardBase64: file.cardBase64 } : { card };
}

function scanRequest() {
  const [name, hint] = textSwitch?.checked ? ["card", "Paste a card first."] : ["target", "Enter an address first."];
  if (!given(form, name)) throw new Error(hint);
  return {
    ...(name === "card" ? cardIn(name) : { target: given(form, name) }),
    policy: given(form, "policy"),
    requireSignature: field(form, "requireSignature").checked,
    publish: field(form, "publish").checked,
  };
}

function compareRequest() {
  /** @param {string} name */
  const side = (name) => (/^\s*[^\s{["]+\s*$/.test(field(form, name).value) ? { target: given(form, name) } : cardIn(name));
  return { old: side("old"), new: side("new") };
}

onSubmit(form, async () => {
  const result = element("result");
  result.replaceChildren();
  const body = { ...(isScan ? scanRequest() : compareRequest()), jwks: given(form, "jwks") };
  answer = await (await request(isScan ? "/view/scan" : "/view/diff", { body })).json();
  result.innerHTML = answer.html;
  result.focus({ preventScroll: true });
  result.scrollIntoView();
});

onClick("saves", async (name) => save(`${name}.json`, answer[name]));
onClick("copies", async (id, button) => {
  getSelection()?.selectAllChildren(element(id));
  // Absent on plain HTTP, where the selection has to do.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(element(id).textContent ?? "");
  button.textContent = "Copied";
});

/** @param {File} file @param {"readAsText" | "readAsDataURL"} how @returns {Promise<string>} */
const read = (file, how) =>
  new Promise((resolve, reject) => {
    if (file.size > FILE_BYTES) throw new Error(`${file.name} is larger than the limit of 512 KiB.`);
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result)));
    reader.addEventListener("error", () => reject(new Error(`${file.name} cannot be read.`)));
    reader[how](file);
  });

/** @param {File} file @param {string | null | undefined} chosen The field, if the user picked one. */
async function fill(file, chosen) {
  const [text, dataUrl] = await Promise.all([read(file, "readAsText"), read(file, "readAsDataURL")]);
  const forCard = isScan ? "card" : given(form, "old") ? "new" : "old";
  const name = chosen ?? (/^\s*\{\s*"keys"/.test(text) ? "jwks" : forCard);
  field(form, name).value = text;
  opened.set(name, { text: field(form, name).value, cardBase64: dataUrl.split(",")[1] ?? "" });
  field(form, name).closest("details")?.setAttribute("open", "");
  if (textSwitch && name === "card") textSwitch.checked = true;
}

/** @param {FileList | null | undefined} files @param {string | null | undefined} chosen */
const fillAll = (files, chosen) => attempt(() => Promise.all([...(files ?? [])].map((file) => fill(file, chosen))));

form.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.files) void fillAll(target.files, target.dataset.fills);
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const files = event.dataTransfer?.files;
  if (!files?.length) return;
  event.preventDefault();
  void fillAll(files, event.target instanceof HTMLTextAreaElement && files.length === 1 ? event.target.name : null);
});
