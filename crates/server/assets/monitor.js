// The monitor's page. Its fragments come rendered from the service.
import { offerEditing } from "./agent-form.js";
import { element, fragment, make, onClick, prose, request, save, show } from "./common.js";
import { isSignedIn, onSignIn } from "./session.js";

const REFRESH_MS = 5000;
/** An answer that takes longer counts as none. */
const PATIENCE_MS = 8000;
/** About how long a check takes to be recorded. */
const CHECK_MS = 1000;

const [board, list, feed, updated] = ["board", "agents", "feed", "updated"].map(element);
const search = /** @type {HTMLInputElement} */ (element("search"));

/** Kept in the address, so that a view can be reloaded and shared. */
const filter = new URLSearchParams(location.search);
/** The open agents, each with the event that its list starts before. @type {Map<string, string>} */
const open = new Map(filter.getAll("agent").map((id) => [id, ""]));
let feedBefore = "";
let refreshing = new AbortController();
/** @type {Date | undefined} */
let lastUpdate;
let timer = 0;

/** @param {string} path @param {string} before */
const paged = (path, before) => (before ? `${path}?before=${before}` : path);

/** @param {Element | null} focused @returns {string | undefined} A selector for its successor. */
function selectorFor(focused) {
  if (!focused || !board.contains(focused)) return undefined;
  const own = [...focused.attributes].filter(({ name }) => name.startsWith("data-") && name !== "data-through");
  const row = focused.closest("[data-agent]")?.getAttribute("data-agent");
  return `${row ? `[data-agent="${row}"] ` : ""}${focused.tagName}${own.map(({ name, value }) => `[${name}="${CSS.escape(value)}"]`).join("")}`;
}

/** Everything is fetched first and then put in place at once, with the keyboard where it was. @param {AbortSignal} signal */
async function load(signal) {
  show(element("faults"), await fragment("/view/faults", signal));
  const detailOf = (/** @type {[string, string]} */ [id, before]) =>
    fragment(paged(`/view/agents/${id}`, before), signal).catch((error) => make("p", "muted", error.message).outerHTML);
  const ids = [...open.keys()];
  const [agents, events, ...details] = await Promise.all([
    fragment(`/view/agents?${filter}`, signal),
    fragment(paged("/view/events", feedBefore), signal),
    ...[...open].map(detailOf),
  ]);
  signal.throwIfAborted();
  const focused = selectorFor(document.activeElement);
  show(list, agents);
  show(feed, events);
  ids.forEach((id, index) => {
    const row = list.querySelector(`[data-agent="${CSS.escape(id)}"]`);
    if (!row?.lastElementChild) return void open.delete(id);
    show(row.lastElementChild, details[index]);
    row.toggleAttribute("open", open.has(id));
  });
  /** @type {HTMLElement | null} */ (focused && board.querySelector(focused))?.focus({ preventScroll: true });
}

/** Never fails. What could not be renewed is greyed out, so that it cannot pass for the present. */
async function refresh() {
  clearTimeout(timer);
  refreshing.abort();
  const own = (refreshing = new AbortController());
  if (!isSignedIn()) return;
  const failure = await load(AbortSignal.any([own.signal, AbortSignal.timeout(PATIENCE_MS)])).then(() => undefined, prose);
  if (own.signal.aborted) return;
  if (!failure) lastUpdate = new Date();
  const time = lastUpdate?.toISOString().slice(11, 19);
  const text = failure ? [make("b", "", time ? `Not updated since ${time} UTC. ` : "Not loaded. "), ...failure] : [`Updated at ${time} UTC.`];
  updated.replaceChildren(...text);
  updated.className = failure ? "panel notice bad" : "muted";
  board.classList.toggle("stale", Boolean(failure));
  timer = window.setTimeout(refresh, document.hidden ? 12 * REFRESH_MS : REFRESH_MS);
}

/** @param {Record<string, string>} changes An empty value clears that part of the filter. */
function narrow(changes) {
  for (const [name, value] of Object.entries({ page: "", agent: "", ...changes })) {
    if (value) filter.set(name, value);
    else filter.delete(name);
  }
  search.value = filter.get("search") ?? "";
  history.replaceState(null, "", filter.size ? `?${filter}` : location.pathname);
  return refresh();
}

/** @param {Record<string, string>} only */
async function showOnly(only) {
  if (only.agent) open.set(only.agent, "");
  await narrow({ health: "", search: "", hook: "", ...only });
  list.scrollIntoView({ block: "nearest" });
}

async function refreshAfterCheck() {
  await refresh();
  setTimeout(refresh, CHECK_MS);
}

/** @param {string} id @param {string} action */
const post = (id, action) => request(`/api/monitor/agents/${id}/${action}`, { method: "POST" });

/** @param {string} message */
function announce(message) {
  document.querySelector(".toast")?.remove();
  const toast = Object.assign(make("p", "panel notice good toast", message), { role: "status" });
  document.body.append(toast);
  setTimeout(() => toast.remove(), REFRESH_MS);
}

// The click, not the toggle, which a refresh also causes.
list.addEventListener("click", ({ target }) => {
  const row = target instanceof Element && target.closest("[data-agent] > summary")?.parentElement;
  if (!(row instanceof HTMLDetailsElement)) return;
  const id = row.dataset.agent ?? "";
  if (row.open) return void open.delete(id);
  open.set(id, "");
  void refresh();
});
search.addEventListener("input", () => narrow({ search: search.value }));
document.addEventListener("visibilitychange", () => document.hidden || refresh());

onClick("health", (health) => narrow({ health: filter.get("health") === health ? "" : health }));
onClick("page", (page) => narrow({ page }).then(() => list.scrollIntoView()));
onClick("clears", () => showOnly({}));
onClick("shows-agent", (agent) => showOnly({ agent }));
onClick("shows-hook", (hook) => showOnly({ hook }));
onClick("events-before", (before, button) => {
  const id = button.closest("[data-agent]")?.getAttribute("data-agent");
  if (id) open.set(id, before);
  else feedBefore = before;
  return refresh();
});
onClick("bundle", async (id, button) => save(button.dataset.file ?? "bundle.json", await (await request(`/api/monitor/bundles/${id}`)).blob()));
onClick("checks", (id) => post(id, "check").then(() => announce("A check has started.")).then(refreshAfterCheck));
onClick("tests", (id) => post(id, "test-webhook").then(() => announce("The test was delivered.")).then(refreshAfterCheck));
onClick("acknowledges", async (ids, button) => {
  const agents = ids.split(",").map(Number);
  if (agents.length > 1 && !confirm(`Acknowledge the security changes of ${agents.length} agents?`)) return;
  await request("/api/monitor/acknowledge", { body: { agents, through: Number(button.dataset.through) } });
  announce("Acknowledged.");
  await refresh();
});
onClick("removes", async (id, button) => {
  if (!confirm(`Remove ${button.dataset.name}, with its history and bundles?`)) return;
  await request(`/api/monitor/agents/${id}`, { method: "DELETE" });
  open.delete(id);
  await narrow({ page: filter.get("page") ?? "" });
});
offerEditing(async (id, isNew) => {
  announce(isNew ? "Added." : "Saved.");
  await refreshAfterCheck();
  // Among thousands, or under a filter, it may be out of sight.
  if (!list.querySelector(`[data-agent="${id}"]`)) await showOnly({ agent: String(id) });
});

search.value = filter.get("search") ?? "";
onSignIn(refresh);
