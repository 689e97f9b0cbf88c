// What every page needs: requests, errors, copying and downloads.

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {HTMLElement} form @param {string} name */
export const field = (form, name) => /** @type {HTMLInputElement} */ (form.querySelector(`[name="${name}"]`));

/** The form's value, or undefined when it is blank. @param {HTMLElement} form @param {string} name */
export const given = (form, name) => (field(form, name).value.trim() ? field(form, name).value : undefined);

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A message, with what stands between backticks set as code. @param {unknown} message */
export const prose = (message) =>
  (message instanceof Error ? message.message : String(message)).split("`").map((run, index) => (index % 2 ? make("code", "", run) : run));

/** The page's place for an error. An open dialog has its own. */
function notice() {
  const own = document.querySelector("dialog[open] [role=alert]") ?? document.getElementById("notice");
  if (own) return /** @type {HTMLElement} */ (own);
  const made = Object.assign(make("p", "panel notice bad"), { id: "notice", role: "alert" });
  element("sign-in").after(made);
  return made;
}

/** Runs `work`, and shows its error if it has one. @param {() => Promise<unknown>} work */
export async function attempt(work) {
  notice().hidden = true;
  try {
    await work();
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") return;
    notice().replaceChildren(...prose(error));
    notice().hidden = false;
    notice().scrollIntoView({ block: "nearest" });
  }
}

/** @param {HTMLElement} form @param {() => Promise<unknown>} work */
export function onSubmit(form, work) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await attempt(work);
    form.ariaBusy = "false";
  });
}

/**
 * Handles clicks on any element with this data attribute, now or later.
 * @param {string} name @param {(value: string, button: HTMLElement) => Promise<unknown>} work
 */
export function onClick(name, work) {
  document.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest(`[data-${name}]`);
    if (button instanceof HTMLElement) void attempt(() => work(button.getAttribute(`data-${name}`) ?? "", button));
  });
}

/** @param {string} path @param {{method?: string, body?: object, headers?: object, signal?: AbortSignal}} options */
export async function request(path, { method, body, headers, signal } = {}) {
  const token = sessionStorage.getItem("token");
  const init = { method: method ?? (body ? "POST" : "GET"), body: JSON.stringify(body), signal };
  const response = await fetch(path, { ...init, headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) } }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service cannot be reached.");
  });
  if (response.status === 401) dispatchEvent(new Event("refused"));
  if (response.ok) return response;
  const { error, wire } = await response.clone().json().catch(() => ({ error: `The service answered ${response.status}.` }));
  // A failed call in the console still has its exchanges to show.
  if (wire) return response;
  throw new Error(error);
}

/** @param {string} path @param {AbortSignal} [signal] @returns {Promise<string>} */
export const fragment = async (path, signal) => (await (await request(path, { signal })).json()).html;

/** Puts the service's HTML in place, with the origin that only the browser knows. @param {Element} place @param {string} html */
export function show(place, html) {
  place.innerHTML = html;
  for (const blank of place.querySelectorAll("[data-origin]")) blank.textContent = location.origin;
}

/** @param {string} name @param {BlobPart} content */
export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

onClick("copies", async (id, button) => {
  const source = id === "previous" ? /** @type {Element} */ (button.previousElementSibling) : element(id);
  getSelection()?.selectAllChildren(source);
  // Absent on plain HTTP, where the selection has to do.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent ?? "");
  button.textContent = "Copied";
});
