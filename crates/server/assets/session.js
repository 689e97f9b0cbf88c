// Who is signed in. The token is kept for this tab only, and never in a cookie that another site could make use of.
import { attempt, element, field, onClick, onSubmit, request } from "./common.js";

const form = element("sign-in");
const isOperatorPage = document.getElementById("operator") !== null;

/** @type {(() => Promise<unknown>)[]} */
const starts = [];
let isOperator = false;

/** @param {boolean} isSignedIn */
function showRole(isSignedIn) {
  isOperator = isSignedIn;
  for (const part of document.querySelectorAll("[data-for]")) {
    part.toggleAttribute("hidden", part.getAttribute("data-for") !== (isSignedIn ? "operator" : "visitor"));
  }
  form.hidden = isSignedIn || !isOperatorPage;
}

function signOut() {
  sessionStorage.removeItem("token");
  document.querySelector("dialog")?.close();
  showRole(false);
}

/** @param {string} token */
async function signIn(token) {
  sessionStorage.setItem("token", token);
  await request("/view/session");
  showRole(true);
  await Promise.all(starts.map((start) => start()));
}

function resume() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", location.pathname + location.search);
  const token = linked ?? sessionStorage.getItem("token");
  if (token) void attempt(() => signIn(token));
  else signOut();
}

export const isSignedIn = () => isOperator;

/** Runs `start` at each sign-in. @param {() => Promise<unknown>} start */
export function onSignIn(start) {
  starts.push(start);
  if (isOperator) void attempt(start);
}

onSubmit(form, () => signIn(field(form, "token").value.trim()));
onClick("signs-in", async () => {
  form.hidden = false;
  field(form, "token").focus();
});
element("sign-out").addEventListener("click", () => {
  signOut();
  location.reload();
});
addEventListener("refused", signOut);
addEventListener("hashchange", resume);
resume();
