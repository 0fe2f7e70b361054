// Client-side navigation, and page state in the URL's query string.

const UNITS_KEY = "horace-units";
const FILTER_KEYS = ["track", "surface", "distance", "going", "season", "since", "until"];
let visitCount = 0;
let renderedUrl = "";

const getCurrentUrl = () => location.pathname + location.search;

export function readLocation() {
  renderedUrl = getCurrentUrl();
  // `visit` is unique, so a link to the current URL still triggers the page callback.
  const units = localStorage.getItem(UNITS_KEY) ?? "";
  return { path: location.pathname, search: location.search, units, visit: ++visitCount };
}

export function renderPage() {
  window.dash_clientside.set_props("address", { data: readLocation() });
}

export function navigate(href) {
  history.pushState(null, "", href);
  window.scrollTo(0, 0);
  document.getElementById("page").focus({ preventScroll: true });
  renderPage();
}

/** Encode `items` as one query value, escaping "%" and ",". `PageContext.get_list` decodes it. */
const encodeList = (items) => items.map((item) => String(item).replace(/[%,]/g, encodeURIComponent)).join();

/** Set query keys without a new history entry. An empty value removes its key. */
export function replaceQuery(changes) {
  const url = new URL(location.href);
  for (const [key, value] of Object.entries(changes)) {
    const text = Array.isArray(value) ? encodeList(value) : value === false ? "" : String(value ?? "");
    if (text === "") url.searchParams.delete(key);
    else url.searchParams.set(key, text);
  }
  history.replaceState(null, "", url.href.replaceAll("%2C", ","));
  renderedUrl = getCurrentUrl();
}

/** Write every value to its query key, and return them as an object. `controlIds` has the keys in order. */
export function storeFilters(controlIds, values) {
  const { callback_context: context, no_update: noUpdate, set_props: setProperties } = window.dash_clientside;
  const state = Object.fromEntries(Object.keys(controlIds).map((key, index) => [key, values[index]]));
  // A chosen date replaces the default season, which would otherwise exclude any earlier date.
  const isDateChosen = ["since", "until"].some((key) =>
    state[key] && context.triggered_id === controlIds[key]
  );
  if (isDateChosen && state.season === "recent") {
    setProperties(controlIds.season, { value: "all" });
    return noUpdate;
  }
  replaceQuery(state);
  return state;
}

/** Write only the values whose controls changed, so that defaults stay out of the URL. */
export function storeChangedControls(keys, values) {
  const { triggered, inputs_list: inputs } = window.dash_clientside.callback_context;
  const changed = new Set(triggered.map((trigger) => trigger.prop_id));
  inputs.forEach(({ id, property }, index) => {
    if (changed.has(`${id}.${property}`)) replaceQuery({ [keys[index]]: values[index] });
  });
}

/** Add the current race filters to `href`, unless it sets its own or leads to another circuit. */
export function carryFilters(href) {
  const url = new URL(href, location.href);
  const current = new URLSearchParams(location.search);
  const circuit = new URL(document.querySelector(".wordmark").href).searchParams.get("circuit");
  const isSameCircuit = (url.searchParams.get("circuit") ?? circuit) === circuit;
  const hasOwnFilters = [url.pathname, location.pathname].includes("/query"); // same keys, other meanings
  if (isSameCircuit && !hasOwnFilters && !FILTER_KEYS.some((key) => url.searchParams.has(key))) {
    for (const key of FILTER_KEYS.filter((key) => current.has(key))) {
      url.searchParams.set(key, current.get(key));
    }
  }
  return url.href.replaceAll("%2C", ",");
}

function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!link || modified || event.defaultPrevented || link.target || link.hasAttribute("download")) return;
  event.preventDefault();
  navigate(link.hasAttribute("data-clear-filters") ? link.href : carryFilters(link.href));
}

function switchUnits(event) {
  const button = event.target.closest("[data-units]");
  if (!button) return;
  localStorage.setItem(UNITS_KEY, button.dataset.units);
  renderPage();
}

document.addEventListener("click", followLink);
document.addEventListener("click", switchUnits);
window.addEventListener("popstate", () => getCurrentUrl() !== renderedUrl && renderPage());
