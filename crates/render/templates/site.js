// Sorts and searches the index. Without it, the page lists every agent, failures first.
{
  /** Drawing thousands of rows at each key would lag. */
  const PAGE = 200;
  const body = /** @type {HTMLTableSectionElement} */ (document.querySelector(".agent-list tbody"));
  const filter = /** @type {HTMLElement} */ (document.querySelector(".filter"));
  const search = /** @type {HTMLInputElement} */ (filter.querySelector("input"));
  const status = /** @type {HTMLElement} */ (filter.querySelector("span"));
  const headings = [...document.querySelectorAll(".agent-list th")];
  const more = Object.assign(document.createElement("button"), { type: "button", className: "more" });
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const agents = [...body.rows].map((row) => ({
    row,
    text: (row.textContent ?? "").toLowerCase(),
    keys: [...row.cells].map((cell) => cell.dataset.order ?? cell.textContent ?? ""),
  }));

  /** @param {number} most */
  const show = (most) => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = agents.filter(({ text }) => words.every((word) => text.includes(word)));
    body.replaceChildren(...found.slice(0, most).map(({ row }) => row));
    status.textContent = `${found.length} of ${agents.length}`;
    more.textContent = `Show all ${found.length}`;
    more.hidden = found.length <= most;
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      agents.sort((a, b) => direction * compare(a.keys[column], b.keys[column]));
      show(PAGE);
    });
  });
  search.addEventListener("input", () => show(PAGE));
  more.addEventListener("click", () => show(Infinity));
  body.closest("table")?.after(more);
  filter.hidden = false;
  show(PAGE);
}
