// The scales, axes and lines of one timeline chart. timeline.js draws the cursor over it.
import { fillPath, strokePath, tracePath } from "./canvas.js";
import { clamp, interpolateAt } from "./race_data.js";

const PADDING_PX = { left: 38, right: 14, top: 10, bottom: 22 };
const TIME_TICK_SECONDS = [5, 10, 20, 30, 60, 120, 300, 600, 1800];
const START_PHASE_SECONDS = 6; // the y range excludes the acceleration from the gate
const OUTLIER_QUANTILE = 0.01; // and this share of values in each tail, such as those of a horse pulling up

function computeTicks(low, high, maxTickCount, steps) {
  const minStep = (high - low) / maxTickCount || 1;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = (steps ?? [1, 2, 5, 10].map((multiple) => multiple * power)).find((size) => size >= minStep);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, i) => +((first + i) * step).toFixed(6),
  );
}

/** Return the cumulative sums of `values` over runners, with NaN at frames where all are NaN. */
function stackSeries(values) {
  let baseline = values[0].map(() => 0);
  const gapMask = baseline.map((
    _,
    frame,
  ) => (values.some((series) => !Number.isNaN(series[frame])) ? 0 : NaN));
  return values.map((
    series,
  ) => (baseline = baseline.map((sum, frame) => sum + (series[frame] || 0) + gapMask[frame])));
}

function computeYRange(race, chart, heights) {
  if (chart.span) return chart.span;
  const from = chart.downwards || chart.stacked ? race.start : race.start + START_PHASE_SECONDS;
  const sorted = Float64Array.from(
    heights.flatMap((series, runner) =>
      [...series].filter((value, frame) =>
        value >= 0 && race.seconds[frame] >= from && frame <= race.runners[runner].finishFrame
      )
    ),
  ).sort();
  const [low, high] = [OUTLIER_QUANTILE, 1 - OUTLIER_QUANTILE].map((quantile) =>
    sorted[Math.floor(quantile * sorted.length)] ?? 0
  );
  if (chart.stacked) return [0, sorted.at(-1)];
  return chart.downwards ? [high * 1.1 || 1, 0] : [low - (high - low) * 0.1 - 0.1, sorted.at(-1) + 0.1];
}

export class TimelinePlot {
  constructor(race, { chart: key, estimate, axis }, width, height) {
    const chart = race.charts[key];
    Object.assign(this, { race, chart, width, height, byTime: axis === "time" });
    this.values = race.getSeries(chart.series, estimate);
    this.heights = chart.stacked ? stackSeries(this.values) : this.values;
    this.ySpan = computeYRange(race, chart, this.heights);
    this.xSpan = this.byTime ? [race.start, race.expectedEnd ?? race.end] : [-race.leaderProgress[0], 0];
    [this.right, this.bottom] = [width - PADDING_PX.right, height - PADDING_PX.bottom];
  }

  scaleX(value) {
    return PADDING_PX.left +
      ((value - this.xSpan[0]) / (this.xSpan[1] - this.xSpan[0])) * (this.right - PADDING_PX.left);
  }

  scaleY(value) {
    return this.bottom -
      ((value - this.ySpan[0]) / (this.ySpan[1] - this.ySpan[0])) * (this.bottom - PADDING_PX.top);
  }

  getTimeAt(x) {
    const value = this.xSpan[0] +
      ((x - PADDING_PX.left) / (this.right - PADDING_PX.left)) * (this.xSpan[1] - this.xSpan[0]);
    return this.byTime ? value : this.race.getTimeAtLeader(value);
  }

  getCursorX(frame) {
    const { seconds, leaderProgress } = this.race;
    return this.scaleX(
      this.byTime ? interpolateAt(seconds, frame) : Math.max(-interpolateAt(leaderProgress, frame), 0),
    );
  }

  /** On the distance axis, x is the runner's own distance to go, so lines compare the same ground. */
  getPoint(runner, frame) {
    const usesRunnerDistance = !this.byTime && !this.chart.stacked;
    const x = usesRunnerDistance
      ? this.scaleX(interpolateAt(this.race.series.toGo[runner], frame))
      : this.getCursorX(frame);
    return [x, this.scaleY(interpolateAt(this.heights[runner], frame))];
  }

  /** Return `[x, y, bandHeight]` for a runner's disc: on its line, or centred in its stacked band. */
  getMarker(runner, frame) {
    const [x, y] = this.getPoint(runner, frame);
    const band = this.chart.stacked
      ? this.bottom - this.scaleY(interpolateAt(this.values[runner], frame))
      : 0;
    return [x > this.right + 1 ? NaN : x, clamp(y + band / 2, PADDING_PX.top, this.bottom), band];
  }

  draw(context, highlighted, colours) {
    this.#drawAxes(context, colours);
    context.save();
    context.beginPath();
    context.rect(PADDING_PX.left, 0, this.right - PADDING_PX.left, this.bottom + 2);
    context.clip();
    const runners = [...this.race.runners.keys()].sort((a, b) =>
      highlighted.includes(a) - highlighted.includes(b)
    );
    for (const runner of runners) {
      const faded = highlighted.length > 0 && !highlighted.includes(runner);
      if (this.chart.stacked) this.#drawBand(context, runner, faded, colours);
      else this.#drawLine(context, runner, faded, highlighted.includes(runner) ? 2.6 : 1.5, colours);
    }
    context.restore();
  }

  #getPoints(runner) {
    const lastFrame = this.chart.stacked ? Infinity : this.race.runners[runner].finishFrame;
    return this.race.seconds.map((_, frame) =>
      frame <= lastFrame ? this.getPoint(runner, frame) : [NaN, NaN]
    );
  }

  #drawLine(context, runner, faded, width, colours) {
    const [colour] = this.race.runners[runner].cloth;
    const points = this.#getPoints(runner);
    tracePath(context, points);
    // An outline keeps white lines visible in the light theme, and black lines in the dark one.
    strokePath(context, colours.ink, width + 1.4, faded ? 0.07 : 0.55);
    strokePath(context, colour, width, faded ? 0.28 : 1);
    for (const frame of faded ? [] : this.race.calls ?? []) {
      context.beginPath();
      context.arc(...points[frame], 2.5, 0, 2 * Math.PI);
      fillPath(context, colour);
    }
  }

  #drawBand(context, runner, faded, colours) {
    const top = this.#getPoints(runner).filter(([, y]) => !Number.isNaN(y));
    const baseline = runner ? this.#getPoints(runner - 1) : top.map(([x]) => [x, this.bottom]);
    tracePath(context, [...top, ...baseline.filter(([, y]) => !Number.isNaN(y)).reverse()]);
    fillPath(context, this.race.runners[runner].cloth[0], faded ? 0.2 : 0.85);
    strokePath(context, colours.ink, 0.5, 0.3);
  }

  #drawAxes(context, colours) {
    Object.assign(context, { font: `11px ${colours.font}`, fillStyle: colours.muted, textAlign: "right" });
    const [low, high] = [Math.min(...this.ySpan), Math.max(...this.ySpan)];
    const isRankAxis = this.chart.span && low === 1;
    const ticks = computeTicks(low, high, 5).filter((value) =>
      !isRankAxis || (Number.isInteger(value) && value > 2)
    );
    for (const value of isRankAxis ? [1, ...ticks] : ticks) {
      tracePath(context, [[PADDING_PX.left, this.scaleY(value)], [this.right, this.scaleY(value)]]);
      strokePath(context, colours.line, 1);
      context.fillText(value, PADDING_PX.left - 10, this.scaleY(value));
    }
    context.textAlign = "center";
    const { name, metres } = this.race.units.along;
    const maxTickCount = this.width / 80;
    for (
      const value of this.byTime
        ? computeTicks(0, this.xSpan[1], maxTickCount, TIME_TICK_SECONDS)
        : computeTicks(0, this.xSpan[0] / metres, maxTickCount)
    ) {
      const x = Math.min(this.scaleX(this.byTime ? value : value * metres), this.width - 16);
      const minutes = `${Math.floor(value / 60)}:${String(value % 60).padStart(2, "0")}`;
      context.fillText(this.byTime ? minutes : value ? value + name : "Wire", x, this.bottom + 13);
    }
  }
}
