// The user's stars, notes and saved queries, in localStorage under one key for each kind and circuit.

export const CHANGE_EVENT = "notebook-change";
const FILE_FORMAT = "horace-notebook-1";
const hasTextFields = (item, ...keys) => keys.every((key) => typeof item?.[key] === "string");
const VALIDATORS = {
  stars: (horse) => typeof horse === "string",
  notes: (note) => hasTextFields(note, "horse", "race", "date", "text"),
  queries: (query) => hasTextFields(query, "name", "search"),
};

const getStorageKey = (kind, circuit) => `horace-${kind}:${circuit}`;

export const loadItems = (kind, circuit) =>
  JSON.parse(localStorage.getItem(getStorageKey(kind, circuit)) ?? "[]");

export function saveItems(kind, circuit, items) {
  localStorage.setItem(getStorageKey(kind, circuit), JSON.stringify(items));
  window.dispatchEvent(new Event(CHANGE_EVENT));
}

/** Return `{circuit, stars, notes, queries}` for each circuit that has a key. */
export function loadNotebook() {
  const keyPattern = new RegExp(`^horace-(?:${Object.keys(VALIDATORS).join("|")}):(.*)$`, "s");
  const circuits = new Set(Object.keys(localStorage).flatMap((key) => key.match(keyPattern)?.[1] ?? []));
  return [...circuits].sort().map((circuit) => ({
    circuit,
    ...Object.fromEntries(Object.keys(VALIDATORS).map((kind) => [kind, loadItems(kind, circuit)])),
  }));
}

export const serializeNotebook = () =>
  JSON.stringify({ format: FILE_FORMAT, circuits: loadNotebook() }, null, 2);

// Each function merges one imported item into `items`. None discards anything that is already stored.
const MERGERS = {
  stars(items, horse) {
    if (!items.includes(horse)) items.push(horse);
  },
  notes(items, { horse, race, date, text }) {
    const stored = items.find((note) => note.horse === horse && note.race === race);
    if (!stored) items.push({ horse, race, date, text });
    else if (text.includes(stored.text)) stored.text = text;
    else if (!stored.text.includes(text)) stored.text += `\n${text}`;
  },
  queries(items, { name, search }) {
    const findQuery = (candidate) => items.find((query) => query.name === candidate);
    let uniqueName = name;
    for (let suffix = 2; findQuery(uniqueName) && findQuery(uniqueName).search !== search; suffix++) {
      uniqueName = `${name} (${suffix})`;
    }
    if (!findQuery(uniqueName)) items.push({ name: uniqueName, search });
  },
};

function parseNotebook(text) {
  const isValidEntry = (entry) =>
    hasTextFields(entry, "circuit") &&
    Object.entries(VALIDATORS).every(([kind, isValid]) => entry[kind].every(isValid));
  try {
    const { format, circuits } = JSON.parse(text);
    if (format === FILE_FORMAT && circuits.every(isValidEntry)) return circuits;
  } catch {
    // Invalid JSON, or a missing array: reported below.
  }
  throw new Error("The file is not an export from this page, or it is damaged.");
}

/** Merge an exported file into the storage, wholly or not at all. Return its item count for each kind. */
export function importNotebook(text) {
  const entries = parseNotebook(text);
  const counts = { stars: 0, notes: 0, queries: 0 };
  const previousValues = [];
  try {
    for (const entry of entries) {
      for (const [kind, mergeItem] of Object.entries(MERGERS)) {
        const items = loadItems(kind, entry.circuit);
        const previousItems = structuredClone(items);
        entry[kind].forEach((item) => mergeItem(items, item));
        saveItems(kind, entry.circuit, items);
        previousValues.unshift([kind, entry.circuit, previousItems]);
        counts[kind] += entry[kind].length;
      }
    }
  } catch (error) {
    previousValues.forEach((values) => saveItems(...values));
    throw new Error("This browser's storage is full.", { cause: error });
  }
  return counts;
}
