// Canvas sizing, drawing primitives and hit testing.
import { getThemeValue } from "../shell/app_shell.js";
import { clamp } from "./race_data.js";

/** Resize `canvas` for the device pixel ratio, and return a 2D context that draws in CSS pixels. */
export function createContext(canvas, width, height, options) {
  const ratio = window.devicePixelRatio;
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const context = canvas.getContext("2d", options);
  context.scale(ratio, ratio);
  return Object.assign(context, { lineJoin: "round", textAlign: "center", textBaseline: "middle" });
}

/** Call `onChange(width, height, colours)` when the size of `element` or the theme changes. */
export function observeLayout(element, signal, onChange) {
  function notify() {
    const names = [
      "paper",
      "surface",
      "line",
      "faint",
      "muted",
      "ink",
      "brass",
      "turf",
      "dirt",
      "coat",
      "font",
    ];
    const colours = Object.fromEntries(names.map((name) => [name, getThemeValue(name)]));
    if (element.clientWidth) onChange(element.clientWidth, element.clientHeight, colours);
  }
  const observer = new ResizeObserver(notify);
  observer.observe(element);
  window.addEventListener("horace:theme", notify, { signal });
  signal.addEventListener("abort", () => observer.disconnect());
}

/** Begin a path through `points`, with a gap at each NaN. */
export function tracePath(context, points) {
  let isPenDown = false;
  context.beginPath();
  for (const [x, y] of points) {
    const isValid = !Number.isNaN(x + y);
    if (isValid) context[isPenDown ? "lineTo" : "moveTo"](x, y);
    isPenDown = isValid;
  }
}

export function strokePath(context, strokeStyle, lineWidth, globalAlpha = 1) {
  Object.assign(context, { strokeStyle, lineWidth, globalAlpha }).stroke();
  context.globalAlpha = 1;
}

export function fillPath(context, fillStyle, globalAlpha = 1) {
  Object.assign(context, { fillStyle, globalAlpha }).fill();
  context.globalAlpha = 1;
}

/** Draw a disc with the saddle-cloth colours and number of `runner`. */
export function drawDisc(context, runner, [x, y], radius, colours, isHighlighted = false) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  if (isHighlighted) strokePath(context, colours.brass, radius * 0.7);
  strokePath(context, colours.ink, 1.6, 0.75);
  fillPath(context, runner.cloth[0]);
  if (radius < 6) return;
  context.font = `700 ${Math.round(radius * (runner.number.length > 1 ? 1.15 : 1.35))}px ${colours.font}`;
  context.fillStyle = runner.cloth[1];
  context.fillText(runner.number, x, y + 0.5);
}

/** Draw `text` on a rounded rectangle, clamped horizontally to `width`. */
export function drawLabel(context, text, [x, y], width, colours) {
  context.font = `600 11.5px ${colours.font}`;
  const halfWidth = context.measureText(text).width / 2 + 6;
  const centre = clamp(x, halfWidth, width - halfWidth);
  context.beginPath();
  context.roundRect(centre - halfWidth, y - 9, 2 * halfWidth, 18, 4);
  fillPath(context, colours.ink, 0.9);
  context.fillStyle = colours.surface;
  context.fillText(text, centre, y + 0.5);
}

/** Return the runner of the topmost disc under the pointer, else the nearest in `maxDistance`, else -1. */
export function findRunnerAt(discs, { offsetX, offsetY }, maxDistance = 0) {
  const distances = discs.map(({ at: [x, y] }) => Math.hypot(x - offsetX, y - offsetY));
  const nearest = distances.indexOf(Math.min(maxDistance, ...distances.filter(Number.isFinite)));
  return (discs.findLast(({ radius }, index) => distances[index] <= radius) ?? discs[nearest])?.runner ?? -1;
}
