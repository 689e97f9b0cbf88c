// The scan and compare pages.
import { element, field, given, onClick, onSubmit, request, save, show } from "./common.js";
import { takeFiles } from "./files.js";

const form = /** @type {HTMLFormElement} */ (document.querySelector("#scan, #compare"));
const isScan = form.id === "scan";
const textSwitch = /** @type {HTMLInputElement | null} */ (form.querySelector("[value=text]"));
const result = element("result");

/** @type {Record<string, string>} */
let answer = {};
let asking = new AbortController();

/** A result belongs to the input on screen, and so does one that is still to come. */
function forgetResult() {
  asking.abort();
  result.replaceChildren();
}

const files = takeFiles(form, () => (isScan ? "card" : given(form, "old") ? "new" : "old"), (name) => {
  forgetResult();
  if (textSwitch && name === "card") textSwitch.checked = true;
});

function scanRequest() {
  const [name, hint] = textSwitch?.checked ? ["card", "Paste a card first."] : ["target", "Enter an address first."];
  if (!given(form, name)) throw new Error(hint);
  return {
    ...(name === "card" ? { ...files.cardIn(name), url: given(form, "url") } : { target: given(form, name) }),
    policy: given(form, "policy"),
    requireSignature: field(form, "requireSignature").checked,
    skipLock: !field(form, "useLock").checked,
    publish: field(form, "publish").checked,
  };
}

function compareRequest() {
  /** @param {string} name */
  const side = (name) => (/^\s*[^\s{["<]+\s*$/.test(field(form, name).value) ? { target: given(form, name) } : files.cardIn(name));
  return { old: side("old"), new: side("new") };
}

form.addEventListener("input", ({ target }) => /** @type {HTMLInputElement} */ (target).name !== "publish" && forgetResult());

onSubmit(form, async () => {
  await files.settled();
  forgetResult();
  const { signal } = (asking = new AbortController());
  const body = { ...(isScan ? scanRequest() : compareRequest()), jwks: given(form, "jwks") };
  answer = await (await request(isScan ? "/view/scan" : "/view/diff", { body, signal })).json();
  signal.throwIfAborted();
  show(result, answer.html);
  result.focus({ preventScroll: true });
  result.scrollIntoView();
});

onClick("saves", async (name) => save(`${name}.json`, answer[name]));
onClick("scans-corrected", async () => {
  if (!textSwitch?.checked) field(form, "url").value = field(form, "target").value;
  field(form, "publish").checked = false;
  files.put("card", answer.card);
  form.requestSubmit();
});
onClick("example", async (name) => {
  const example = await (await request("/view/example")).json();
  form.reset();
  field(form, "useLock").checked = false;
  files.put("card", example[name]);
  files.put("jwks", example.jwks);
  form.requestSubmit();
});
