// The top bar's search box: a combobox of the server's suggestions. "/" focuses it.
import { createElement } from "../replay/dom.js";
import { navigate } from "./url_state.js";

let circuit = "";
let activeIndex = -1;
let controller = new AbortController();

const listbox = createElement("", { id: "site-search-options", role: "listbox", "aria-label": "Matches" });
const input = createElement("input", {
  type: "search",
  role: "combobox",
  placeholder: "Horse, jockey, track or date",
  autocomplete: "off",
  maxlength: 200,
  "aria-label": "Search HORACE",
  "aria-autocomplete": "list",
  "aria-controls": listbox.id,
  oninput: loadSuggestions,
  onkeydown: handleKey,
  onblur: closeList,
});
const form = createElement("form", { role: "search", onsubmit: openActiveOption }, input, listbox);

const buildQueryString = () => new URLSearchParams({ circuit, q: input.value.trim() });

function showOptions(suggestions) {
  listbox.replaceChildren(...suggestions.map(({ label, kind, url }, index) =>
    createElement(
      "a",
      { id: `${listbox.id}-${index}`, role: "option", href: url, tabindex: -1, "data-clear-filters": "" },
      label,
      createElement("small", {}, kind),
    )
  ));
  listbox.hidden = !suggestions.length;
  input.ariaExpanded = !listbox.hidden;
  activateOption(-1);
}

function closeList() {
  controller.abort();
  showOptions([]);
}

function activateOption(index) {
  activeIndex = index;
  for (const option of listbox.children) option.ariaSelected = option === listbox.children[index];
  if (index < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", listbox.children[index].id);
}

async function loadSuggestions() {
  if (!input.value.trim()) return closeList();
  controller.abort();
  const { signal } = controller = new AbortController();
  activateOption(-1);
  const fullSearch = {
    label: `Races and rides for “${input.value.trim()}”`,
    kind: "",
    url: `/?${buildQueryString()}`,
  };
  try {
    const response = await fetch(new URL(`/api/search?${buildQueryString()}`, location.origin), { signal });
    showOptions([...await response.json(), fullSearch]);
  } catch {
    if (!signal.aborted) showOptions([{ ...fullSearch, kind: "suggestions failed to load" }]);
  }
}

function handleKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const count = listbox.children.length;
  if (event.key === "Escape") closeList();
  if (!step || !count) return;
  event.preventDefault();
  activateOption(activeIndex < 0 && step < 0 ? count - 1 : (activeIndex + step + count) % count);
}

function openActiveOption(event) {
  event.preventDefault();
  navigate(listbox.children[activeIndex]?.href ?? `/?${buildQueryString()}`);
}

/** Move the search box into the new top bar. `context` is the page's `PageContext`. */
export function mountSiteSearch(context) {
  circuit = context.circuit;
  input.value = location.pathname === "/" ? context.query.q ?? "" : "";
  closeList();
  document.getElementById("site-search").replaceChildren(form);
}

// The input must keep the focus, or the list would close before the click.
listbox.addEventListener("mousedown", (event) => event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea")) return;
  event.preventDefault();
  input.focus();
});
