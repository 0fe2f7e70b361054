// The query page's URL state, and its list of saved queries.
import { replaceQuery } from "../shell/url_state.js";
import { loadItems, saveItems } from "./notebook_storage.js";
import { createElement, openDialog, renderOnChange } from "./notebook_view.js";

const MAX_NAME_CHARACTERS = 60;

export const loadSavedQueries = (circuit) => loadItems("queries", circuit);

/** Write each control's value to the query key in its id, and return the query string. */
export function storeQueryControls() {
  const [controls] = window.dash_clientside.callback_context.inputs_list;
  replaceQuery({ ...Object.fromEntries(controls.map(({ id, value }) => [id.key, value])), group: "" });
  return location.search.slice(1);
}

function openSaveDialog(circuit) {
  const input = createElement("input", {
    required: true,
    pattern: ".*\\S.*",
    maxLength: MAX_NAME_CHARACTERS,
  });
  openDialog("Save this query", [createElement("label", {}, "Name", input)], () => {
    const name = input.value.trim();
    const queries = loadSavedQueries(circuit);
    if (queries.some((query) => query.name === name)) throw new Error("Another query has this name.");
    const parameters = new URLSearchParams(location.search);
    ["circuit", "group"].forEach((key) => parameters.delete(key));
    saveItems("queries", circuit, [...queries, { name, search: String(parameters) }]);
  });
}

function renderSavedQueries(container) {
  const circuit = container.dataset.savedQueries;
  container.replaceChildren(
    ...loadSavedQueries(circuit).map(({ name, search }) => {
      const href = `/query?${new URLSearchParams({ circuit })}&${search}`;
      const deleteQuery = () =>
        saveItems("queries", circuit, loadSavedQueries(circuit).filter((query) => query.name !== name));
      const properties = { className: "quiet", ariaLabel: `Delete ${name}`, onclick: deleteQuery };
      const link = createElement("a", { href }, name);
      return createElement("span", {}, link, createElement("button", properties, "×"));
    }),
  );
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-save-query]")) openSaveDialog(target.dataset.saveQuery);
});
renderOnChange("saved-queries", renderSavedQueries);
