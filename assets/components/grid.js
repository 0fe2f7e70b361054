// The `Grid` and `GridPage` components of dashboard/components/browser_components.py.
import { renderTable } from "./grid_table.js";

const { createElement, Fragment, useMemo, useState } = window.React;
const ROW_PX = 34; // as in grid.css
const BUFFER_ROWS = 10; // rendered beyond each end of the visible rows
const SEARCH_LABEL = "Search this table";
const collator = new Intl.Collator("en", { numeric: true });

const normalizeText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function searchRows(rows, columns, search) {
  const terms = normalizeText(search).split(/\s+/).filter(Boolean);
  if (!terms.length) return rows;
  return rows.filter((row) => {
    const text = normalizeText(columns.map((_, index) => row[`c${index}`][1]).join("\n"));
    return terms.every((term) => text.includes(term));
  });
}

/** Null values sort last in both directions. */
function sortRows(rows, columns, sort) {
  const index = columns.findIndex(({ id }) => id === sort?.column);
  if (index < 0) return rows;
  const sign = sort.direction === "desc" ? -1 : 1;
  return rows.toSorted(({ [`c${index}`]: [a] }, { [`c${index}`]: [b] }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

function renderToolbar(id, search, setSearch, status, ...controls) {
  const input = createElement("input", {
    id: `${id}-search`,
    value: search,
    placeholder: SEARCH_LABEL,
    "aria-label": SEARCH_LABEL,
    autoComplete: "off",
    onChange: ({ target }) => setSearch(target.value),
  });
  const range = createElement("span", { id: `${id}-range`, className: "note", role: "status" }, status);
  return createElement("div", { className: "grid-toolbar" }, input, range, ...controls);
}

export function Grid({ id, rows: allRows, columns, visible_rows: visibleRows }) {
  const [sort, setSort] = useState(null);
  const [typedSearch, setSearch] = useState("");
  const [scrolledRows, setScrolledRows] = useState(0);
  const scrolls = allRows.length > visibleRows;
  const search = scrolls ? typedSearch : "";
  const rows = useMemo(
    () => sortRows(searchRows(allRows, columns, search), columns, sort),
    [allRows, columns, search, sort],
  );
  const firstRow = Math.min(scrolledRows, Math.max(0, rows.length - visibleRows));
  const table = renderTable({
    id,
    columns,
    rows,
    sort,
    setSort,
    start: Math.max(0, firstRow - BUFFER_ROWS),
    end: firstRow + visibleRows + BUFFER_ROWS,
    ...scrolls && { className: "scrolls", style: { "--visible-rows": visibleRows + 0.5 } },
    onScroll: ({ currentTarget }) => setScrolledRows(Math.floor(currentTarget.scrollTop / ROW_PX)),
  });
  const matchCount = rows.length < allRows.length ? `${rows.length.toLocaleString("en")} of ` : "";
  const status = `${matchCount}${allRows.length.toLocaleString("en")} rows`;
  return createElement(Fragment, null, scrolls && renderToolbar(id, search, setSearch, status), table);
}

/** Buttons for the first page, the last, and the five around `page`. */
function renderPagination(page, pageCount, setPage) {
  const centre = Math.max(3, Math.min(page, pageCount - 2));
  const numbers = [...new Set([1, ...[-2, -1, 0, 1, 2].map((offset) => centre + offset), pageCount])]
    .filter((number) => number <= pageCount);
  const buttons = numbers.map((number, index) => {
    const properties = {
      "aria-current": number === page ? "page" : undefined,
      onClick: () => setPage(number),
    };
    const gap = number > numbers[index - 1] + 1 && "…";
    return createElement(Fragment, { key: number }, gap, createElement("button", properties, number));
  });
  return createElement("div", { className: "pagination", role: "group", "aria-label": "Pages" }, buttons);
}

export function GridPage(
  { id, rows, columns, sort, search, page, page_count: pageCount, range, url, setProps },
) {
  const toolbar = renderToolbar(
    id,
    search ?? "",
    (search) => setProps({ search }),
    range,
    pageCount > 1 && renderPagination(page, pageCount, (page) => setProps({ page })),
    createElement("a", { id: `${id}-download`, href: url, download: "", className: "quiet" }, "Download CSV"),
  );
  const table = renderTable({ id, columns, rows, sort, setSort: (sort) => setProps({ sort }) });
  return createElement(Fragment, null, toolbar, table);
}

/** Quote text, and prefix an apostrophe to any that a spreadsheet would parse as a formula. */
function encodeCsvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(\s*[=+\-@]|[\t\r])/, "'$1").replaceAll('"', '""')}"`;
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-download]");
  if (!button) return;
  const records = window.dash_component_api.getLayout(button.dataset.download).props.rows.map((row) =>
    row.record
  );
  const lines = [Object.keys(records[0] ?? {}), ...records.map(Object.values)];
  const text = lines.map((values) => `${values.map(encodeCsvCell).join()}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: button.dataset.filename }).click();
  URL.revokeObjectURL(href);
});
