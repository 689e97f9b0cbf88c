// The console. Whatever an agent says is set as text, never as markup.
import { attempt, element, field, given, make, onClick, prose, request } from "./common.js";

/** @typedef {{outgoing: boolean, line: string, headers: string[][], body: string}} Exchange */
/** @typedef {{id: string, contextId?: string, state: string}} Task */
/** @typedef {{origin: string, canBeAllowed: boolean}} Withheld */
/** @typedef {{interface?: Record<string, string>, wire?: Exchange, result?: any, task?: Task, withheld?: Withheld, error?: string}} Step */

const form = /** @type {HTMLFormElement} */ (element("call"));
const [summary, transcript, progress, stop] = ["summary", "transcript", "progress", "stop"].map(element);

/** Each button's route, and the fields that it needs. @type {Record<string, [string, ...string[]]>} */
const CALLS = {
  send: ["send", "text"],
  stream: ["stream", "text"],
  answer: ["send", "text", "taskId"],
  task: ["task", "taskId"],
  watch: ["stream", "taskId"],
};

/** Each state's tone and sentence. @type {Record<string, [string, string]>} */
const STATES = {
  completed: ["good", "The task is completed."],
  failed: ["bad", "The task failed."],
  rejected: ["bad", "The agent rejected the task."],
  canceled: ["bad", "The task was canceled."],
  "input-required": ["unsure", "The task asks for input. Write a message, and press “Answer the task”."],
  "auth-required": ["unsure", "The task asks for authentication. Give that, and press “Answer the task”."],
};

/** @type {Task | undefined} */
let lastTask;
let running = new AbortController();
/** A message that was taken is cleared, so that a second click cannot repeat it. */
let isSending = false;
/** What the agent has said in this call, in order. @type {Set<string>} */
let said = new Set();

/** @param {any} result */
function collectText(result) {
  const body = result?.task ?? result?.message ?? result?.statusUpdate ?? result?.artifactUpdate ?? result;
  for (const holder of [body, body?.status?.message, body?.artifact, body?.artifacts].flat()) {
    for (const part of [holder?.parts ?? holder?.content].flat()) if (typeof part?.text === "string") said.add(part.text);
  }
}

/** @param {string} tone @param {(Node | string)[]} headline */
function summarise(tone, ...headline) {
  summary.replaceChildren(make("div", `panel notice ${tone}`, make("p", "", make("b", "", ...headline)), ...[...said].map((text) => make("p", "said", text))));
}

function offerAnswer() {
  const isWaiting = lastTask?.id === field(form, "taskId").value && lastTask.state.endsWith("-required");
  element("answer").hidden = !isWaiting;
  element("send").classList.toggle("primary", !isWaiting);
  element("send").textContent = isWaiting ? "Send as a new task" : "Send";
}

/** @param {Withheld} withheld */
function offerAllowance({ origin, canBeAllowed }) {
  const next = canBeAllowed ? "If you trust it, tick “Also send these credentials”, and call again." : "It is plain HTTP, which never gets them.";
  transcript.append(make("p", "panel notice unsure", `Your credentials were not sent, because the endpoint is on another origin, ${origin}. ${next}`));
  Object.assign(field(form, "credentialsFor"), { value: origin, checked: false });
  element("other-origin").textContent = origin;
  element("allowance").hidden = !canBeAllowed;
}

/** @param {Step} step */
function show({ interface: used, wire, result, task, withheld, error }) {
  if (used) transcript.append(make("p", "muted", `${used.binding} ${used.version} at ${used.url}`));
  if (withheld) offerAllowance(withheld);
  if (wire) {
    const text = [...wire.headers.map((header) => header.join(": ")), "", wire.body].join("\n").trim();
    transcript.append(make("details", "", make("summary", "", `${wire.outgoing ? "→" : "←"} ${wire.line}`), make("pre", "", text)));
  }
  if (result !== undefined) {
    collectText(result);
    transcript.append(make("pre", "", JSON.stringify(result, null, 2)));
    summarise("neutral", "The agent answered.");
    if (isSending) [field(form, "text").value, isSending] = ["", false];
  }
  if (task) {
    lastTask = { ...task, contextId: task.contextId ?? (lastTask?.id === task.id ? lastTask.contextId : undefined) };
    field(form, "taskId").value = task.id;
    summarise(...(STATES[task.state] ?? ["neutral", `The task is ${task.state}.`]));
    offerAnswer();
  }
  if (error) summarise("bad", ...prose(error));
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
  const { interface: used, withheld, wire, ...outcome } = await response.json();
  [{ interface: used, withheld }, ...wire.map((/** @type {Exchange} */ one) => ({ wire: one })), outcome].forEach(show);
}

/** @param {string} name */
async function call(name) {
  const [route, ...needs] = CALLS[name];
  if (!stop.hidden || !form.reportValidity()) return;
  const missing = needs.find((need) => !given(form, need));
  if (missing) throw new Error(missing === "text" ? "Write a message first." : "Enter a task ID first.");
  const allowance = field(form, "credentialsFor");
  const body = {
    ...Object.fromEntries(["url", "binding", "bearerToken", ...needs].map((need) => [need, given(form, need)])),
    contextId: name === "answer" ? lastTask?.contextId : undefined,
    headers: [given(form, "header") ?? []].flat(),
    credentialsFor: allowance.checked ? [allowance.value] : [],
  };
  [running, said, isSending] = [new AbortController(), new Set(), needs.includes("text")];
  [summary, transcript].forEach((part) => part.replaceChildren());
  [progress.textContent, stop.hidden] = ["Waiting for the agent…", false];
  try {
    await (route === "stream" ? showStream : showAnswer)(await request(`/api/${route}`, { body, signal: running.signal }));
  } finally {
    [progress.textContent, stop.hidden] = [running.signal.aborted ? "Stopped. The task may still be running." : "", true];
    summary.scrollIntoView({ block: "nearest" });
  }
}

onClick("calls", call);
stop.addEventListener("click", () => running.abort());
field(form, "taskId").addEventListener("input", offerAnswer);
// Leave was given for one agent's credentials.
field(form, "url").addEventListener("input", () => ([field(form, "credentialsFor").checked, element("allowance").hidden] = [false, true]));
// No key starts a task. Only a button does.
form.addEventListener("submit", (event) => event.preventDefault());
field(form, "taskId").addEventListener("keydown", ({ key }) => key === "Enter" && attempt(() => call("task")));
