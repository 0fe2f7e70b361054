// Draws the runners. A horse's nose is at its tracked position, so it reaches the wire at its finishing time.
import { drawDisc, drawLabel, strokePath, tracePath } from "./canvas.js";
import { drawOpenPath } from "./open_path.js";
import { clamp, interpolateAt } from "./race_data.js";

const TRAIL_SECONDS = { close: 0.9, whole: 5 };
const TRAIL_SEGMENTS = 4;
const SADDLE_OFFSET_M = 1.55; // behind the nose
// Top view in metres, with the nose at the origin. The path is one side, which is then mirrored.
const HORSE_OUTLINE = new Path2D(
  "M0 0Q0 .08-.1 .08L-.38 .14L-.56 .2L-.52 .09Q-.8 .1-.95 .2Q-1.02 .34-1.25 .33L-1.8 .33Q-2.44 .48-2.44 .04" +
    "Q-2.7 .14-3 0",
);
HORSE_OUTLINE.addPath(new Path2D(HORSE_OUTLINE), { d: -1 });

/** Return the runner's screen heading in radians. The rail's direction dominates at low speed. */
function computeHeading(race, runner, frame, view) {
  const [x, y] = race.getPosition(runner, frame);
  const [, , dx, dy] = race.getCoursePose(interpolateAt(race.series.toGo[runner], frame));
  const [backX, backY] = race.getPosition(runner, Math.max(frame - 2, 0));
  const [from, to] = [[x, y], [x + 4 * dx + (x - backX || 0), y + 4 * dy + (y - backY || 0)]].map(
    view.project,
  );
  return Math.atan2(to[1] - from[1], to[0] - from[0]);
}

function drawTrail(context, race, runner, t, view, seconds, width, opacity) {
  const getTrailPoint = (segment) =>
    view.project(race.getPosition(runner, race.getFrameAt(t - (seconds * segment) / TRAIL_SEGMENTS)));
  const points = Array.from({ length: TRAIL_SEGMENTS + 1 }, (_, segment) => getTrailPoint(segment));
  const validPoints = points.filter(([x]) => !Number.isNaN(x));
  const [gradient, [colour]] = [
    context.createLinearGradient(...validPoints[0], ...validPoints.at(-1)),
    race.runners[runner].cloth,
  ];
  gradient.addColorStop(0, colour);
  gradient.addColorStop(1, `${colour}00`);
  tracePath(context, points);
  strokePath(context, gradient, width, opacity);
}

function drawHorse(context, [x, y], angle, scale, opacity, colours) {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  context.scale(scale, scale);
  Object.assign(context, { globalAlpha: opacity, fillStyle: colours.coat });
  context.fill(HORSE_OUTLINE);
  context.restore();
}

/** Draw every tracked runner, and return the discs in drawing order for hit testing. */
export function drawRunners(context, player, view, colours, { close, isInset }) {
  const { race, frame, state: { t, selected, hovered } } = player;
  const isHighlighted = (runner) => selected.includes(runner) || runner === hovered;
  const getDrawOrder = (runner) => race.series.row[runner][Math.floor(frame)] - 100 * isHighlighted(runner);
  const discs = race.runners.map((_, runner) => view.project(race.getPosition(runner, frame)));
  const visible = [...discs.keys()].filter((runner) => !Number.isNaN(discs[runner][0])).sort((a, b) =>
    getDrawOrder(b) - getDrawOrder(a)
  );
  const getOpacity = (runner) => (selected.length && !isHighlighted(runner) ? 0.7 : 1);
  const radius = close ? clamp(view.scale * 0.48, isInset ? 6 : 7.5, 11) : isInset ? 3 : 8;

  for (const runner of isInset ? [] : visible) {
    const [seconds, width] = close ? [TRAIL_SECONDS.close, view.scale * 0.2] : [TRAIL_SECONDS.whole, 2];
    drawTrail(context, race, runner, t, view, seconds, width, 0.8 * getOpacity(runner));
  }
  /** Draw the horse with its nose at `[x, y]` if the camera is close, and return where its disc goes. */
  function drawBody(runner, [x, y], opacity) {
    if (!close) return [x, y];
    const angle = computeHeading(race, runner, frame, view);
    drawHorse(context, [x, y], angle, view.scale, opacity, colours);
    return [
      x - SADDLE_OFFSET_M * view.scale * Math.cos(angle),
      y - SADDLE_OFFSET_M * view.scale * Math.sin(angle),
    ];
  }
  if (!isInset) {
    drawOpenPath(context, player, view, colours, radius, (point) => drawBody(selected.at(-1), point, 0.35));
  }
  for (const runner of visible) discs[runner] = drawBody(runner, discs[runner], getOpacity(runner));
  for (const runner of visible) {
    const repaired = race.series.repaired?.[runner][Math.round(frame)];
    context.setLineDash(repaired ? [2, 2] : []);
    drawDisc(
      context,
      race.runners[runner],
      discs[runner],
      radius,
      colours,
      isHighlighted(runner) || repaired,
    );
  }
  context.setLineDash([]);
  if (!isInset) drawNames(context, race, visible.filter(isHighlighted), discs, view, colours);
  return visible.map((runner) => ({ runner, at: discs[runner], radius }));
}

/** Names go below the field, where neither the clock nor the inset covers them. */
function drawNames(context, race, runners, discs, view, colours) {
  const labelPositions = [];
  for (const runner of runners.sort((a, b) => discs[a][1] - discs[b][1])) {
    const [x, y] = discs[runner];
    const getNearbyYs = (points, maxDistance) =>
      points.filter(([other]) => Math.abs(other - x) < maxDistance).map(([, y]) => y);
    const top = Math.min(
      Math.max(...getNearbyYs(discs, 70), ...getNearbyYs(labelPositions, 140)) + 24,
      view.height - 10,
    );
    labelPositions.push([x, top]);
    tracePath(context, [[x, y + 12], [x, top]]);
    strokePath(context, colours.ink, 1, 0.7);
  }
  runners.forEach((runner, index) => {
    drawLabel(context, race.runners[runner].name, labelPositions[index], view.width, colours);
  });
}
