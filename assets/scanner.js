// The scan and compare pages.
import { attempt, element, field, given, onClick, onSubmit, request, save } from "./common.js";

const FILE_BYTES = 512 * 1024;
const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const isScan = form.id === "scan";
const textSwitch = /** @type {HTMLInputElement | null} */ (form.querySelector("[value=text]"));

/** @type {Record<string, string>} */
let answer = {};

function scanRequest() {
  const [name, hint] = textSwitch?.checked ? ["card", "Paste a card first."] : ["target", "Enter an address first."];
  if (!given(form, name)) throw new Error(hint);
  return {
    [name]: given(form, name),
    policy: given(form, "policy"),
    requireSignature: field(form, "requireSignature").checked,
    publish: field(form, "publish").checked,
  };
}

function compareRequest() {
  const side = (text = "") => (/^[^\s{["]+$/.test(text.trim()) ? { target: text } : { card: text });
  return { old: side(given(form, "old")), new: side(given(form, "new")) };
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

/** Unlike `file.text()`, a FileReader heeds a byte-order mark. @param {File} file @returns {Promise<string>} */
const read = (file) =>
  new Promise((resolve, reject) => {
    if (file.size > FILE_BYTES) throw new Error(`${file.name} is larger than the limit of 512 KiB.`);
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result)));
    reader.addEventListener("error", () => reject(new Error(`${file.name} cannot be read.`)));
    reader.readAsText(file);
  });

/** @param {File} file @param {string | null | undefined} chosen The field, if the user picked one. */
async function fill(file, chosen) {
  const text = await read(file);
  const forCard = isScan ? "card" : given(form, "old") ? "new" : "old";
  const name = chosen ?? (/^\s*\{\s*"keys"/.test(text) ? "jwks" : forCard);
  field(form, name).value = text;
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
