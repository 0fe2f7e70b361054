// DOM functions that the stars, notes and saved queries share.
import { CHANGE_EVENT } from "./notebook_storage.js";

/** Strings in `children` become text nodes, never markup. */
export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Call `render(element)` for each element of `className`, when it appears and when the storage changes. */
export function renderOnChange(className, render) {
  const elements = document.getElementsByClassName(className);
  let renderedKeys = new WeakMap();
  function renderNewElements() {
    for (const element of elements) {
      // React reuses an element on the next page, with other data attributes.
      const key = JSON.stringify(element.dataset);
      if (renderedKeys.get(element) === key) continue;
      renderedKeys.set(element, key);
      render(element);
    }
  }
  for (const eventName of ["storage", CHANGE_EVENT]) {
    window.addEventListener(eventName, () => {
      renderedKeys = new WeakMap();
      renderNewElements();
    });
  }
  new MutationObserver(renderNewElements).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ["data-star", "data-notes", "data-circuit", "data-until", "data-saved-queries"],
  });
}

/** Open a modal form. If `save` throws, the form stays open and shows the error. */
export function openDialog(title, fields, save) {
  const status = createElement("p", { className: "bad", role: "alert" });
  const buttons = [
    createElement("button", { className: "button" }, "Save"),
    createElement("button", { className: "quiet", type: "button", onclick: () => dialog.close() }, "Cancel"),
  ];
  const form = createElement("form", {}, createElement("h2", {}, title), ...fields, status);
  form.append(createElement("div", {}, ...buttons));
  const dialog = createElement("dialog", { className: "notebook-dialog", ariaLabel: title }, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    try {
      save();
      dialog.close();
    } catch (error) {
      status.textContent = `Not saved. ${error.message}`;
    }
  });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // the replay has global shortcuts
  document.body.append(dialog);
  dialog.showModal();
}
