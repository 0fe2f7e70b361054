// The overlay of the last selected runner on the shortest path that was open to it, and its toggle.
import { drawDisc, drawLabel, strokePath, tracePath } from "./canvas.js";
import { createElement, setText } from "./dom.js";
import { decodeDeltas, interpolateAt } from "./race_data.js";

const LINE_SECONDS = 10; // a longer line would show the other laps of a long race

const getSelectedRunner = ({ race, state }) => race.runners[state.selected.at(-1)];

/** Return the path to draw: undefined if the overlay is off or loading, and null if there is no path. */
function getVisiblePath(player) {
  return player.state.overlay === "path"
    ? player.state.openPaths[getSelectedRunner(player)?.number]
    : undefined;
}

/** Store a path from the server, unless another race has been opened since the request. */
export function addOpenPath({ race, number, path }) {
  const player = document.querySelector("race-replay")?.player;
  if (player?.race.id !== race) return;
  const decoded = path && { ...path, series: decodeDeltas(path.series) };
  player.set({ openPaths: { ...player.state.openPaths, [number]: decoded } });
}

/** Draw the path as a dashed line, and the runner on it with `drawRunner(point)`, which returns its centre. */
export function drawOpenPath(context, player, view, colours, radius, drawRunner) {
  const path = getVisiblePath(player);
  if (!path?.isShorter) return;
  const [xs, ys, gains] = path.series;
  const [first, last] = [-LINE_SECONDS, LINE_SECONDS].map((seconds) =>
    Math.round(player.race.getFrameAt(player.state.t + seconds))
  );
  context.setLineDash([6, 5]);
  tracePath(
    context,
    Array.from(xs.subarray(first, last + 1), (x, index) => view.project([x, ys[first + index]])),
  );
  strokePath(context, colours.ink, 1.2, 0.6);
  context.setLineDash([]);
  const point = view.project([xs, ys].map((values) => interpolateAt(values, player.frame)));
  if (Number.isNaN(point[0])) return;
  const [x, y] = drawRunner(point);
  drawDisc(
    context,
    { ...getSelectedRunner(player), cloth: [colours.surface, colours.ink] },
    [x, y],
    radius,
    colours,
  );
  const label = `Open path: ${interpolateAt(gains, player.frame).toFixed(1)} lengths ahead`;
  drawLabel(context, label, [x, y - radius - 14], view.width, colours);
}

/** A runner's path is requested once, when it is first shown. */
export function buildOpenPathToggle(player) {
  const toggle = () => player.set({ overlay: player.state.overlay === "path" ? "none" : "path" });
  const title = "The same horse at the same speeds, on the shortest path that its rivals left open";
  const button = createElement("button.open-path", { title, onclick: toggle });
  player.subscribe(["selected", "overlay", "openPaths"], ({ overlay }) => {
    const [runner, path] = [getSelectedRunner(player), getVisiblePath(player)];
    button.hidden = !runner;
    button.ariaPressed = overlay === "path";
    setText(
      button,
      path === null ? "Open path: needs the whole field's tracking" : path?.text ?? "Open path",
    );
    if (runner && overlay === "path" && path === undefined) {
      window.dash_clientside.set_props("replay-path-requested", { data: runner.number });
    }
  });
  return button;
}
