// The timeline panel: its tabs, and a cursor that moves each runner's disc along its line.
import {
  createContext,
  drawDisc,
  drawLabel,
  findRunnerAt,
  observeLayout,
  strokePath,
  tracePath,
} from "./canvas.js";
import { buildButtonGroup, buildSelect, createElement } from "./dom.js";
import { formatFixed } from "./race_data.js";
import { TimelinePlot } from "./timeline_plot.js";

const DISC_RADIUS_PX = 7;
const MIN_DRAG_PX = 10;

function drawCursor(context, player, plot, colours) {
  const { race, frame, state: { selected, hovered } } = player;
  const x = plot.getCursorX(frame);
  context.clearRect(0, 0, plot.width, plot.height);
  tracePath(context, [[x, 0], [x, plot.bottom]]);
  strokePath(context, colours.brass, 1.5);
  const highlighted = [...new Set([...selected, hovered])].filter((runner) => runner >= 0);
  const discs = race.runners.map((runner, index) => {
    const [x, y, band] = plot.getMarker(index, frame);
    const hasRoom = !selected.length && !(plot.chart.stacked && band < 2 * DISC_RADIUS_PX - 3);
    return frame <= runner.finishFrame && (hasRoom || highlighted.includes(index)) ? [x, y] : [NaN, NaN];
  });
  const drawnDiscs = [...discs.keys(), ...highlighted].map((runner) => ({
    runner,
    at: discs[runner],
    radius: DISC_RADIUS_PX,
  }));
  for (const { runner, at } of drawnDiscs) {
    drawDisc(context, race.runners[runner], at, DISC_RADIUS_PX, colours);
  }
  let labelY = -Infinity;
  for (
    const runner of highlighted.filter((runner) => discs[runner][1] >= 0).sort((a, b) =>
      discs[a][1] - discs[b][1]
    )
  ) {
    const [[x, y], value] = [discs[runner], plot.values[runner][Math.floor(frame)]];
    const text = `${race.runners[runner].number}: ${formatFixed(value, plot.chart.digits)}`;
    labelY = Math.max(y, labelY + 19);
    drawLabel(context, text, [x + (x > plot.width - 90 ? -40 : 40), labelY], plot.width, colours);
  }
  return drawnDiscs;
}

function buildChart(player) {
  const [lines, cursor] = [createElement("canvas"), createElement("canvas", { role: "img" })];
  let layout, plot, context;
  let discs = [];

  const updateCursor = () => plot && (discs = drawCursor(context, player, plot, layout[2]));
  function drawLines() {
    if (!plot) return;
    const { selected, hovered } = player.state;
    plot.draw(createContext(lines, ...layout), hovered < 0 ? selected : [...selected, hovered], layout[2]);
    updateCursor();
  }
  function rebuildPlot() {
    if (!layout) return;
    plot = new TimelinePlot(player.race, player.state, ...layout);
    context = createContext(cursor, ...layout);
    cursor.ariaLabel = `${plot.chart.note}, for each runner through the race`;
    drawLines();
  }
  observeLayout(cursor, player.signal, (...values) => {
    layout = values;
    rebuildPlot();
  });
  player.subscribe(["chart", "estimate", "axis", "dataVersion"], rebuildPlot);
  player.subscribe(["selected", "hovered"], drawLines);
  player.subscribe(["animationTime"], updateCursor);

  const seekToPointer = (event) => player.seek(plot.getTimeAt(event.offsetX));
  // A touch may begin a scroll, so it seeks only as a tap, or once it has moved sideways.
  let touchStart = null;
  function selectOrSeek(event) {
    const runner = findRunnerAt(discs, event);
    if (runner >= 0) player.toggleRunner(runner);
    else seekToPointer(event);
    return runner < 0;
  }
  cursor.addEventListener("pointerdown", (event) => {
    touchStart = event.pointerType === "touch" ? event : null;
    if (!touchStart && selectOrSeek(event)) cursor.setPointerCapture(event.pointerId);
  });
  cursor.addEventListener("pointerup", (event) => touchStart && selectOrSeek(event));
  cursor.addEventListener("pointermove", (event) => {
    if (touchStart) {
      const [dx, dy] = [event.clientX - touchStart.clientX, event.clientY - touchStart.clientY];
      if (Math.abs(dx) < Math.max(MIN_DRAG_PX, Math.abs(dy))) return;
      touchStart = null;
    }
    if (cursor.hasPointerCapture(event.pointerId)) seekToPointer(event);
    else if (event.pointerType === "mouse") player.set({ hovered: findRunnerAt(discs, event) });
  });
  return createElement(".plot", {}, lines, cursor);
}

export function buildTimeline(player) {
  const { charts, estimates } = player.race;
  const note = createElement("span.note");
  const estimate = buildSelect(
    player,
    "estimate",
    "Estimate",
    Object.entries(estimates).map(([key, spec]) => [key, spec.label]),
  );
  player.subscribe(["chart", "estimate"], (state) => {
    note.textContent = charts[state.chart].note;
    estimate.hidden = !(state.estimate in estimates);
    estimate.title = estimates[state.estimate]?.description ?? "";
  });
  const axis = buildButtonGroup(player, "axis", "Against", {
    time: { label: "Time" },
    distance: { label: "To go" },
  });
  const header = createElement(
    ".tabs",
    {},
    buildButtonGroup(player, "chart", "Timeline", charts),
    createElement(".options", {}, estimate, axis),
  );
  return createElement("section.replay-timeline", {}, header, note, buildChart(player));
}
