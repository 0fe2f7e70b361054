// Draws the course: surface, rails, poles, gate and wire.
import { fillPath, strokePath, tracePath } from "./canvas.js";

export const TRACK_WIDTH_M = 24; // only the inner rail is estimated, so the outer one is drawn at a typical width
const POST_SPACING_M = 4;
const BAND_M = 12; // length of the alternating stripes that make the camera's motion visible
const LANE_M = 2.4;
const RAIL_COLOUR = "#fdfcf7";

/** Return the multiples of `step` that cover `from` to `to`, in descending order. */
function listMultiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: first - Math.floor(to / step) + 1 }, (_, index) => (first - index) * step);
}

function createPathTracer(context, race, view) {
  const toPixels = (toGo, railOffset) => view.project(race.getCoursePose(toGo, railOffset));
  const toPolyline = (distances, railOffset) => distances.map((toGo) => toPixels(toGo, railOffset));
  return {
    toPixels,
    traceLine: (distances, railOffset) => tracePath(context, toPolyline(distances, railOffset)),
    traceBand: (distances) =>
      tracePath(context, [...toPolyline(distances, 0), ...toPolyline(distances, TRACK_WIDTH_M).reverse()]),
    traceCrossing: (toGo, skew = 0) =>
      tracePath(context, [toPixels(toGo, 0), toPixels(toGo - skew * TRACK_WIDTH_M, TRACK_WIDTH_M)]),
  };
}

function drawInfield(context, race, { width, height }, colours) {
  context.beginPath();
  context.rect(0, 0, width, height);
  fillPath(context, colours.turf);
  if (race.course.surface === "turf") fillPath(context, colours.paper, 0.6);
}

function drawText(context, text, [x, y], colours, size = 11) {
  context.font = `600 ${size}px ${colours.font}`;
  context.fillStyle = colours.ink;
  context.fillText(text, x, y);
}

export function drawCloseCourse(context, race, view, colours, isInset) {
  const { toPixels, traceLine, traceBand, traceCrossing } = createPathTracer(context, race, view);
  const halfWidthM = view.width / view.scale / 2 + BAND_M;
  const [from, to] = [view.toGo + halfWidthM, view.toGo - halfWidthM];
  const posts = listMultiples(from, to, POST_SPACING_M);
  drawInfield(context, race, view, colours);
  traceBand(posts);
  fillPath(context, colours[race.course.surface]);
  for (const toGo of listMultiples(from, to, 2 * BAND_M)) {
    traceBand(listMultiples(toGo, toGo - BAND_M, POST_SPACING_M));
    fillPath(context, colours.ink, 0.03);
  }
  for (let lane = LANE_M; lane < TRACK_WIDTH_M - 1; lane += LANE_M) {
    traceLine(posts, lane);
    strokePath(context, colours.ink, 1, 0.06);
  }
  const markers = [...race.course.poles, { toGo: -race.leaderProgress[0], label: "Gate" }, {
    toGo: 0,
    label: "Wire",
  }];
  for (const { toGo, label: text } of markers.filter(({ toGo }) => toGo < from && toGo > to)) {
    traceCrossing(toGo, toGo ? 0 : race.course.skew);
    strokePath(context, RAIL_COLOUR, toGo ? 2 : 4, 0.9);
    context.setLineDash([6, 6]);
    if (!toGo) strokePath(context, "#111", 4);
    context.setLineDash([]);
    if (isInset) continue;
    const [x, y] = toPixels(toGo, (view.height * 0.38) / view.scale);
    context.globalAlpha = 0.45;
    drawText(context, text, [x + race.course.hand * (8 + 6.5 * text.length), y], colours, 20);
    context.globalAlpha = 1;
  }
  for (const railOffset of [0, TRACK_WIDTH_M]) {
    traceLine(posts, railOffset);
    strokePath(context, colours.ink, isInset ? 2.5 : 5, 0.22);
    strokePath(context, RAIL_COLOUR, isInset ? 1.5 : 3);
  }
  context.fillStyle = colours.muted;
  for (const [x, y] of posts.map((toGo) => toPixels(toGo, 0))) context.fillRect(x - 1, y - 1, 2, 2);
  if (!isInset) drawScaleBar(context, race, view, colours);
}

function drawScaleBar(context, race, { width, height, scale }, colours) {
  const [right, y, length] = [width - 12, height - 10, race.units.length * scale];
  const left = right - 2 * length;
  tracePath(context, [[left, y - 4], [left, y], [right, y], [right, y - 4]]);
  strokePath(context, colours.ink, 1, 0.8);
  drawText(context, "2 lengths", [Math.min(right - length, width - 34), y - 11], colours, 10);
}

export function drawWholeCourse(context, race, view, colours, isInset) {
  const { toPixels, traceLine, traceBand, traceCrossing } = createPathTracer(context, race, view);
  const { toGo, extrapolated, poles, skew, surface } = race.course;
  drawInfield(context, race, view, colours);
  context.setLineDash([3, 4]);
  tracePath(context, extrapolated.map(view.project));
  strokePath(context, colours.muted, 1, 0.7);
  context.setLineDash([]);
  traceBand(toGo);
  fillPath(context, colours[surface]);
  strokePath(context, colours.ink, 1, 0.3);
  traceLine(toGo, 0);
  strokePath(context, RAIL_COLOUR, isInset ? 1 : 1.5);
  for (const [distance, text] of [[-race.leaderProgress[0], "Gate"], [0, "Wire"]]) {
    traceCrossing(distance, distance ? 0 : skew);
    strokePath(context, colours.ink, 2);
    if (!isInset) drawText(context, text, toPixels(distance, TRACK_WIDTH_M + 12 / view.scale), colours);
  }
  // Every lap passes the same poles, so only the last lap's are labelled.
  const lastLap = poles.slice(0, countLastLapPoles(race, poles));
  for (const pole of lastLap) {
    const [x, y] = toPixels(pole.toGo, -3 / view.scale);
    context.fillStyle = colours.muted;
    context.fillRect(x - 1, y - 1, 2, 2);
    if (!isInset) drawText(context, pole.label, toPixels(pole.toGo, -20 / view.scale), colours, 10);
  }
}

/** Count `poles` back from the wire until the course returns to it. */
function countLastLapPoles(race, poles) {
  const repeatIndex = poles.findIndex(({ toGo }, index) => {
    const [x, y] = race.getCoursePose(toGo);
    return index > 2 && Math.hypot(x, y) < poles[0].toGo * 0.6;
  });
  return repeatIndex < 0 ? poles.length : repeatIndex;
}
