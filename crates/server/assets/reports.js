// The operator's list of published reports, and deleting one there or on its own page.
import { fragment, onClick, request, show } from "./common.js";
import { onSignIn } from "./session.js";

const list = document.getElementById("reports");
let before = "";

async function refresh() {
  if (list) show(list, await fragment(`/view/reports${before && `?before=${before}`}`));
}

onClick("reports-before", (position) => ((before = position), refresh()));
onClick("deletes", async (id, button) => {
  if (!confirm(`Delete the report on “${button.dataset.name}”? Its link will stop working.`)) return;
  await request(`/api/reports/${id}`, { method: "DELETE" });
  if (list) await refresh();
  else location.assign("/reports");
});
onSignIn(refresh);
