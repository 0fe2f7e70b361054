// The two cameras. Each returns a view: a uniform-scale projection from course metres to pixels.
import { TRACK_WIDTH_M } from "./course.js";
import { clamp, interpolateAt } from "./race_data.js";

const PIXELS_PER_M = { min: 4, readable: 12, max: 26 };
const MARGIN_M = 7;
const PAST_WIRE_M = 18; // the camera stops this far past the wire until the field arrives
const RAIL_HEIGHT_RATIO = 0.4; // leaves room above the rail for the clock and the inset
const SMOOTHING_SECONDS = 2;

/** `[x, y]` on the course appears at `[left, top]`, and the direction `[dx, dy]` points right. */
function createView(width, height, scale, [x, y], [left, top], [dx, dy]) {
  const project = ([px, py]) => [
    left + scale * ((px - x) * dx + (py - y) * dy),
    top + scale * ((px - x) * dy - (py - y) * dx),
  ];
  return { width, height, scale, project };
}

export function buildTrackView(race, width, height, [top, right, bottom, left]) {
  const points = [...race.course.rail, ...race.course.extrapolated];
  const [[x0, x1], [y0, y1]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values) - TRACK_WIDTH_M, Math.max(...values) + TRACK_WIDTH_M];
  });
  const scale = Math.min((width - left - right) / (x1 - x0), (height - top - bottom) / (y1 - y0));
  const centre = [(width + left - right) / 2, (height + top - bottom) / 2];
  return createView(width, height, scale, [(x0 + x1) / 2, (y0 + y1) / 2], centre, [1, 0]);
}

/** Return `[front, back, railOffset]` in metres for the leaders at `frame`, or for the selected runners. */
function computeBounds(race, frame, selected, rangeM) {
  const tracked = race.series.toGo.map((values, runner) => ({ runner, toGo: values[frame] }))
    .filter(({ toGo }) => !Number.isNaN(toGo));
  const toGos = tracked.map(({ toGo }) => toGo);
  const selectedToGos = tracked.filter(({ runner }) => selected.includes(runner)).map(({ toGo }) => toGo);
  const stopToGo = Math.min(-PAST_WIRE_M, Math.max(...toGos) - rangeM / 2);
  const lead = Math.max(Math.min(...toGos), stopToGo, Math.max(...selectedToGos) - rangeM);
  const front = Math.min(lead, ...selectedToGos);
  const visible = tracked.filter(({ toGo }) => toGo >= front && toGo <= lead + rangeM + 1);
  const railOffset = visible.map(({ runner, toGo }) => {
    const [[x, y], [railX, railY]] = [race.getPosition(runner, frame), race.getCoursePose(toGo)];
    return Math.hypot(x - railX, y - railY);
  });
  return [front, Math.max(front, ...visible.map(({ toGo }) => toGo)), Math.max(0, ...railOffset)];
}

/** A centred moving average, which adds no lag. The window shrinks at both ends. */
function computeMovingAverage(values, maxHalfWidth) {
  return values.map((_, frame) => {
    const halfWidth = Math.min(maxHalfWidth, frame, values.length - 1 - frame);
    return values.slice(frame - halfWidth, frame + halfWidth + 1).reduce((sum, value) => sum + value) /
      (2 * halfWidth + 1);
  });
}

/** Return a function from a frame to its view, in which the rail is horizontal and above the field. */
export function createPackCamera(race, width, height, selected, railHeightRatio = RAIL_HEIGHT_RATIO) {
  const rangeM = Math.max(width / PIXELS_PER_M.readable - 2 * MARGIN_M, 24);
  const frameBounds = race.seconds.map((_, frame) => computeBounds(race, frame, selected, rangeM));
  const windowFrames = Math.round((SMOOTHING_SECONDS * race.seconds.length) / (race.end - race.start));
  const [fronts, backs, widths] = [0, 1, 2].map((index) =>
    computeMovingAverage(frameBounds.map((bounds) => bounds[index]), windowFrames)
  );
  return (frame) => {
    const [front, back, widest] = [fronts, backs, widths].map((values) => interpolateAt(values, frame));
    const fittedScale = Math.min(
      width / (back - front + 2 * MARGIN_M),
      (height * (0.92 - railHeightRatio)) / (widest + 1.5),
    );
    const scale = clamp(fittedScale, PIXELS_PER_M.min, PIXELS_PER_M.max);
    const toGo = Math.min((front + back) / 2 + 1, front - MARGIN_M / 2 + width / scale / 2);
    const [[x0, y0], [x1, y1]] = [race.getCoursePose(toGo + 15), race.getCoursePose(toGo - 15)];
    const norm = race.course.hand * Math.hypot(x1 - x0, y1 - y0);
    const direction = [(x1 - x0) / norm, (y1 - y0) / norm];
    return {
      ...createView(
        width,
        height,
        scale,
        race.getCoursePose(toGo),
        [width / 2, height * railHeightRatio],
        direction,
      ),
      toGo,
    };
  };
}
