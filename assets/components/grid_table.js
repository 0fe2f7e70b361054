// The header and rows of a grid. dashboard/components/grid.py describes the columns and the cells.

const { createElement } = window.React;
const ARIA_SORT = { asc: "ascending", desc: "descending" };
const NEXT_DIRECTION = { none: "asc", asc: "desc" };
const KEY_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function renderHeaderCell(column, index, sort, setSort) {
  const direction = sort?.column === column.id ? sort.direction : "none";
  const nextDirection = NEXT_DIRECTION[direction];
  const properties = {
    key: column.id,
    role: "columnheader",
    className: column.css_class,
    tabIndex: index ? -1 : 0,
    "aria-sort": ARIA_SORT[direction] ?? "none",
    "data-tooltip": column.tooltip,
    onClick: () => setSort(nextDirection ? { column: column.id, direction: nextDirection } : null),
  };
  const title = createElement("span", { className: column.tooltip ? "term" : undefined }, column.title);
  return createElement("div", properties, title);
}

function renderCell(column, [, text, href, cssClass, cloth] = []) {
  const style = cloth ? { background: cloth[0], color: cloth[1] } : undefined;
  const className = cloth ? "cloth" : cssClass;
  const content = href || className
    ? createElement(href ? "a" : "span", { href, className, style, tabIndex: href ? -1 : undefined }, text)
    : text;
  const properties = {
    role: "gridcell",
    className: column.css_class,
    tabIndex: -1,
    "data-column": column.id,
  };
  return createElement("div", { key: column.id, ...properties }, content);
}

/** The arrow keys move between cells, and Enter sorts by a header or follows the link in a cell. */
function handleKey(event) {
  const cell = event.target.closest("[role=row] > *");
  if (!cell) return;
  if (event.key === "Enter" && cell === event.target) (cell.querySelector("a") ?? cell).click();
  if (!(event.key in KEY_STEPS) || event.altKey) return;
  event.preventDefault();
  const [rowStep, columnStep] = KEY_STEPS[event.key];
  const rows = [...event.currentTarget.querySelectorAll("[role=row]")];
  const columnIndex = [...cell.parentElement.children].indexOf(cell);
  rows[rows.indexOf(cell.parentElement) + rowStep]?.children[columnIndex + columnStep]?.focus();
}

/** Render the `rows` from index `start` to `end`, and reserve the height of the others. */
export function renderTable({ columns, rows, sort, setSort, start = 0, end = rows.length, ...properties }) {
  const header = columns.map((column, index) => renderHeaderCell(column, index, sort, setSort));
  const rowElements = rows.slice(start, end).map((row, offset) => {
    const index = start + offset;
    return createElement(
      "div",
      { key: index, role: "row", className: "grid-row", "aria-rowindex": index + 2, "data-row": index },
      columns.map((column, columnIndex) => renderCell(column, row[`c${columnIndex}`])),
    );
  });
  const style = {
    "--template": columns.map(({ width, grows }) => grows ? `minmax(${width}px, ${width}fr)` : `${width}px`)
      .join(" "),
    "--min-width": `${columns.reduce((sum, { width }) => sum + width, 0)}px`,
    ...properties.style,
  };
  const bodyStyle = { "--start": start, "--row-count": rows.length };
  return createElement(
    "div",
    { ...properties, role: "grid", "aria-rowcount": rows.length + 1, style, onKeyDown: handleKey },
    createElement("div", { role: "row", className: "grid-header", "aria-rowindex": 1 }, header),
    createElement("div", { role: "rowgroup", style: bodyStyle }, rowElements),
  );
}
