// The note editor, the lists of notes, and the notebook's export and import.
import { importNotebook, loadItems, loadNotebook, saveItems, serializeNotebook } from "./notebook_storage.js";
import { createElement, openDialog, renderOnChange } from "./notebook_view.js";
import { isStarred, setStarred } from "./stars.js";

const MAX_NOTE_CHARACTERS = 2000;
const MAX_IMPORT_MB = 5; // the localStorage quota of common browsers
const NOTE_URL_PREFIX = "#note?";
const dateFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const formatDate = (date) => Number.isNaN(Date.parse(date)) ? date : dateFormat.format(new Date(date));

/** Return the starred horses of each circuit, and the horses that have a note. */
export const listFollowedHorses = () =>
  loadNotebook().map(({ circuit, stars, notes }) => ({
    circuit,
    horses: [...new Set([...notes.map((note) => note.horse), ...stars])],
  }));

function openNoteEditor({ circuit, horse, race = "", date = "" }) {
  const isEditedNote = (note) => note.horse === horse && note.race === race;
  const textArea = createElement("textarea", {
    value: loadItems("notes", circuit).find(isEditedNote)?.text ?? "",
    maxLength: MAX_NOTE_CHARACTERS,
    rows: 4,
  });
  const checkbox = createElement("input", { type: "checkbox", checked: isStarred(circuit, horse) });
  const fields = [
    createElement("label", {}, date ? `Note on its race of ${formatDate(date)}` : "Note", textArea),
    createElement("label", {}, checkbox, " Star this horse"),
    createElement("p", { className: "note" }, "Kept in this browser. An empty note is deleted."),
  ];
  openDialog(horse, fields, () => {
    const text = textArea.value.trim();
    const otherNotes = loadItems("notes", circuit).filter((note) => !isEditedNote(note));
    saveItems("notes", circuit, text ? [...otherNotes, { horse, race, date, text }] : otherNotes);
    setStarred(circuit, horse, checkbox.checked);
  });
}

function renderNotes(container) {
  const { circuit, notes: horse, until } = container.dataset;
  const notes = loadItems("notes", circuit)
    .filter((note) => note.horse === horse && (!until || note.date <= until))
    .sort((first, second) => second.date.localeCompare(first.date));
  container.replaceChildren(...notes.map(({ race, date, text }) => {
    const href = NOTE_URL_PREFIX + new URLSearchParams({ circuit, horse, race, date });
    const label = date ? `Your note, ${formatDate(date)}` : "Your note";
    return createElement("p", {}, createElement("a", { href, title: "Edit" }, label), ": ", text);
  }));
}

function exportNotebook() {
  const href = URL.createObjectURL(new Blob([serializeNotebook()], { type: "application/json" }));
  createElement("a", { href, download: "horace-notebook.json" }).click();
  URL.revokeObjectURL(href);
}

async function importFile(file) {
  const status = document.getElementById("notebook-status");
  try {
    if (file.size > MAX_IMPORT_MB * 1e6) throw new Error(`The file is larger than ${MAX_IMPORT_MB} MB.`);
    const { stars, notes, queries } = importNotebook(await file.text());
    status.textContent = `Imported ${file.name}. Stars: ${stars}. Notes: ${notes}. Queries: ${queries}.`;
    window.dash_clientside.set_props("stars-own", { data: listFollowedHorses() });
  } catch (error) {
    status.textContent = `Nothing was imported from ${file.name}. ${error.message}`;
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const href = target.closest(`a[href^="${NOTE_URL_PREFIX}"]`)?.getAttribute("href");
  if (href) {
    event.preventDefault();
    openNoteEditor(Object.fromEntries(new URLSearchParams(href.slice(NOTE_URL_PREFIX.length))));
  }
  if (target.matches("#notebook-export")) exportNotebook();
  if (target.matches("#notebook-import")) {
    const input = createElement("input", { type: "file", accept: ".json,application/json" });
    input.addEventListener("change", () => importFile(input.files[0]));
    input.click();
  }
});
renderOnChange("notes", renderNotes);
