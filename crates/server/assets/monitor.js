// The monitor's page. Its fragments come rendered from the service.
import { attempt, element, field, given, onClick, onSubmit, request, requireOperator, save } from "./common.js";

const REFRESH_MS = 10_000;
const list = element("agents");
const form = /** @type {HTMLFormElement} */ (element("add"));

/** @param {string} path @returns {Promise<string>} */
const fragment = async (path) => (await (await request(path)).json()).html;

/** @param {Element} row */
async function fillDetail(row) {
  const detail = /** @type {Element} */ (row.lastElementChild);
  detail.innerHTML = await fragment(`/view/agents/${row.getAttribute("data-agent")}`);
}

/** Keeps open rows open, and the keyboard where it was. */
async function refresh() {
  const html = await fragment("/view/agents");
  const [open, focused] = [[...list.querySelectorAll("[data-agent][open]")], document.activeElement?.closest("[data-agent]")];
  list.innerHTML = html;
  const successor = (/** @type {Element} */ row) => list.querySelector(`[data-agent="${row.getAttribute("data-agent")}"]`);
  for (const row of open) {
    successor(row)?.lastElementChild?.replaceWith(row.lastElementChild ?? "");
    successor(row)?.setAttribute("open", "");
  }
  if (focused) successor(focused)?.querySelector("summary")?.focus({ preventScroll: true });
}

// This event does not bubble, so it is caught on the way down.
list.addEventListener("toggle", ({ target }) => target instanceof HTMLDetailsElement && target.open && attempt(() => fillDetail(target)), true);

onSubmit(form, async () => {
  const body = {
    ...Object.fromEntries(["url", "name", "webhook", "webhookFormat"].map((name) => [name, given(form, name)])),
    intervalSeconds: field(form, "intervalSeconds").valueAsNumber,
    probe: field(form, "probe").checked,
  };
  await request("/api/monitor/agents", { body });
  form.reset();
  await refresh();
  setTimeout(() => attempt(refresh), 1000);
});

onClick("bundle", async (id) => save(`bundle-${id}.json`, await (await request(`/api/monitor/bundles/${id}`)).blob()));
onClick("removes", async (id) => {
  if (!confirm("Remove this agent, with its history and bundles?")) return;
  await request(`/api/monitor/agents/${id}`, { method: "DELETE" });
  await refresh();
});

requireOperator(refresh);
setInterval(() => {
  const isInUse = document.activeElement?.closest(".detail");
  if (!document.hidden && !element("operator").hidden && !isInUse) void attempt(refresh);
}, REFRESH_MS);
