// The console. Whatever an agent says is set as text, never as markup.
import { element, field, given, onSubmit, request, requireOperator } from "./common.js";

/** @typedef {{outgoing: boolean, line: string, headers: string[][], body: string}} Exchange */
/** @typedef {{interface?: Record<string, string>, wire?: Exchange, result?: any, error?: string}} Step */

const [form, transcript, progress, stop] = ["call", "transcript", "progress", "stop"].map(element);

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {Step} step */
function show({ interface: used, wire, result, error }) {
  if (used) transcript.append(make("p", "muted", `${used.binding} ${used.version} at ${used.url}`));
  if (wire) {
    const text = [...wire.headers.map((header) => header.join(": ")), "", wire.body].join("\n").trim();
    transcript.append(make("details", "", make("summary", "", `${wire.outgoing ? "→" : "←"} ${wire.line}`), make("pre", "", text)));
  }
  if (error) transcript.append(make("p", "panel notice bad", error));
  if (result === undefined) return;
  transcript.append(make("div", "panel notice good", make("pre", "", JSON.stringify(result, null, 2))));
  const task = result?.task?.id ?? (result?.kind === "task" ? result.id : undefined);
  if (typeof task === "string") field(form, "taskId").value = task;
}

/** Each event is one line of data. @param {Response} response */
async function showStream(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    lines.filter(Boolean).forEach((line) => show(JSON.parse(line.slice("data: ".length))));
  }
}

/** @param {Response} response */
async function showAnswer(response) {
  const { interface: used, wire, result, error } = await response.json();
  [{ interface: used }, ...wire.map((/** @type {Exchange} */ one) => ({ wire: one })), { result, error }].forEach(show);
}

let running = new AbortController();
stop.addEventListener("click", () => running.abort());

onSubmit(form, async ({ value: route, dataset: { needs = "" } }) => {
  if (!given(form, needs)) throw new Error(needs === "text" ? "Write a message first." : "Enter a task ID first.");
  const header = given(form, "header");
  const named = Object.fromEntries(["url", "binding", "bearerToken", needs].map((name) => [name, given(form, name)]));
  running = new AbortController();
  transcript.replaceChildren();
  [progress.textContent, stop.hidden] = ["Waiting for the agent…", false];
  try {
    const body = { ...named, headers: header ? [header] : [] };
    await (route === "stream" ? showStream : showAnswer)(await request(`/api/${route}`, { body, signal: running.signal }));
  } catch (error) {
    if (!running.signal.aborted) throw error;
  } finally {
    [progress.textContent, stop.hidden] = [running.signal.aborted ? "Stopped. The task may still be running." : "", true];
  }
});

requireOperator(async () => {});
