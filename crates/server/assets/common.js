// What every page needs: requests, errors, downloads and the operator's token.

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {HTMLElement} form @param {string} name */
export const field = (form, name) => /** @type {HTMLInputElement} */ (form.querySelector(`[name="${name}"]`));

/** The form's value, or undefined when it is blank. @param {HTMLElement} form @param {string} name */
export const given = (form, name) => (field(form, name).value.trim() ? field(form, name).value : undefined);

/** Runs `work`, and shows its error if it has one. @param {() => Promise<unknown>} work */
export async function attempt(work) {
  const notice = element("notice");
  try {
    await work();
    notice.hidden = true;
  } catch (error) {
    const runs = (error instanceof Error ? error.message : String(error)).split("`");
    const code = (/** @type {string} */ textContent) => Object.assign(document.createElement("code"), { textContent });
    notice.replaceChildren(...runs.map((run, index) => (index % 2 ? code(run) : run)));
    notice.hidden = false;
  }
}

/** @param {HTMLElement} form @param {(button: HTMLButtonElement) => Promise<unknown>} work */
export function onSubmit(form, work) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await attempt(() => work(/** @type {HTMLButtonElement} */ (event.submitter)));
    form.ariaBusy = "false";
    if (!element("notice").hidden) element("notice").scrollIntoView({ block: "nearest" });
  });
}

/**
 * Handles clicks on any element with this data attribute, now or later.
 * @param {string} name @param {(value: string, button: Element) => Promise<unknown>} work
 */
export function onClick(name, work) {
  document.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest(`[data-${name}]`);
    if (button) void attempt(() => work(button.getAttribute(`data-${name}`) ?? "", button));
  });
}

/** @param {string} path @param {{method?: string, body?: object, signal?: AbortSignal}} options */
export async function request(path, { method, body, signal } = {}) {
  const token = sessionStorage.getItem("token");
  const init = { method: method ?? (body ? "POST" : "GET"), body: JSON.stringify(body), signal };
  const response = await fetch(path, { ...init, headers: token ? { authorization: `Bearer ${token}` } : {} }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.status === 401) signOut();
  if (response.ok) return response;
  const { error, wire } = await response.clone().json().catch(() => ({ error: `The service answered ${response.status}.` }));
  // A failed call in the console still has its exchanges to show.
  if (wire) return response;
  throw new Error(error);
}

/** @param {string} name @param {BlobPart} content */
export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {boolean} isSignedIn */
function showOperatorPage(isSignedIn) {
  document.getElementById("operator")?.toggleAttribute("hidden", !isSignedIn);
  document.getElementById("sign-in")?.toggleAttribute("hidden", isSignedIn);
}

function signOut() {
  sessionStorage.removeItem("token");
  showOperatorPage(false);
}

/**
 * The token is kept for this tab only, and never in a cookie that another site could make use of.
 * @param {() => Promise<unknown>} start
 */
export function requireOperator(start) {
  /** @param {string} token */
  const signIn = async (token) => {
    sessionStorage.setItem("token", token);
    await request("/view/session");
    await start();
    showOperatorPage(true);
  };
  const resume = () => {
    const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.getItem("token");
    history.replaceState(null, "", location.pathname);
    if (token) void attempt(() => signIn(token));
    else signOut();
  };
  onSubmit(element("sign-in"), () => signIn(field(element("sign-in"), "token").value.trim()));
  element("sign-out").addEventListener("click", () => {
    signOut();
    location.reload();
  });
  addEventListener("hashchange", resume);
  resume();
}
