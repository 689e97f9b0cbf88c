// The dialog that adds or edits an agent. An edit sends only what was changed in it.
import { element, field, onClick, onSubmit, request } from "./common.js";

const AGENTS = "/api/monitor/agents";
const dialog = /** @type {HTMLDialogElement} */ (element("editor"));
const form = /** @type {HTMLFormElement} */ (element("agent"));
const inputs = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")]);
const isCredential = (/** @type {HTMLInputElement} */ input) => "credential" in input.dataset;

/** @param {HTMLInputElement} input */
function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  return input.type === "number" ? input.valueAsNumber : input.value.trim() || null;
}

/** @param {Record<string, any>} agent */
function fill(agent) {
  for (const input of inputs) {
    const value = (isCredential(input) ? agent.credentials?.[input.name] : agent[input.name]) ?? "";
    // A policy that the service has lost must still show, or it could not be replaced by the usual one.
    if (input instanceof HTMLSelectElement && ![...input.options].some((option) => option.value === value)) input.add(new Option(value));
    input[input.type === "checkbox" ? "checked" : "value"] = /** @type {never} */ (value);
    if (value) input.closest("details")?.setAttribute("open", "");
  }
}

/** @param {(id: number, isNew: boolean) => Promise<unknown>} onSaved */
export function offerEditing(onSaved) {
  /** @type {Record<string, any> | undefined} */
  let agent;
  /** @type {unknown[]} */
  let asOpened = [];

  onClick("edits", async (id) => {
    agent = id ? await (await request(`${AGENTS}/${id}`)).json() : undefined;
    form.reset();
    for (const part of form.querySelectorAll("details")) part.open = false;
    if (agent) fill(agent);
    asOpened = inputs.map(valueOf);
    element("editor-title").textContent = agent ? `Edit ${agent.name}` : "Add an agent";
    element("editor-notice").hidden = true;
    dialog.showModal();
    field(form, "url").focus();
  });
  element("cancel").addEventListener("click", () => dialog.close());

  onSubmit(form, async () => {
    const changed = inputs.filter((input, index) => !agent || valueOf(input) !== asOpened[index]);
    const members = (/** @type {HTMLInputElement[]} */ some) => Object.fromEntries(some.map((input) => [input.name, valueOf(input)]));
    const credentials = changed.some(isCredential) ? { ...agent?.credentials, ...members(inputs.filter(isCredential)) } : undefined;
    const body = { ...members(changed.filter((input) => !isCredential(input))), credentials };
    const saved = agent
      ? await request(`${AGENTS}/${agent.id}`, { method: "PATCH", body })
      : await request(AGENTS, { body, headers: { "if-none-match": "*" } });
    dialog.close();
    await onSaved((await saved.json()).id, !agent);
  });
}
