// Reports a failed request: an alert with a retry button, over content that is marked as stale.
import { createElement } from "../replay/dom.js";
import { renderPage } from "./url_state.js";

const PAGE_OUTPUT = "page.children";
const failedOutputs = new Set();
const alert = createElement(
  ".request-failure",
  { role: "alert" },
  createElement("span", {}, "The server did not answer, so what is shown may not match your choices."),
  createElement("button.button", { onclick: renderPage }, "Retry"),
);

/** Dash's `callback_resolved` hook. A failure lasts until its callback, or a whole page, next succeeds. */
export function trackCallbackResult({ output, clientside_function: isClientside }, { error }) {
  if (isClientside) return;
  if (error) failedOutputs.add(output);
  else if (output.includes(`.${PAGE_OUTPUT}`)) failedOutputs.clear();
  else failedOutputs.delete(output);
  document.body.classList.toggle("stale", failedOutputs.size > 0);
  if (!failedOutputs.size) alert.remove();
  else if (!alert.isConnected) document.body.append(alert);
}
