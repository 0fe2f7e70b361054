// Decodes the payload of dashboard/panels/replay/payload.py, and interpolates between its frames.

export function decodeDeltas({ decimals, deltas }) {
  return deltas.map((values) => {
    let total = 0;
    return Float64Array.from(values, (delta) => (delta === null ? NaN : (total += delta) / 10 ** decimals));
  });
}

/** Return the fractional index of `value` in ascending `sortedValues`, extrapolating past the ends. */
function findFractionalIndex(sortedValues, value) {
  let [low, high] = [0, sortedValues.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sortedValues[middle] <= value) low = middle;
    else high = middle;
  }
  return low + ((value - sortedValues[low]) / (sortedValues[high] - sortedValues[low]) || 0);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function interpolateAt(values, index) {
  const lowerIndex = Math.floor(index);
  return index === lowerIndex
    ? values[lowerIndex]
    : values[lowerIndex] + (index - lowerIndex) * (values[lowerIndex + 1] - values[lowerIndex]);
}

export class RaceData {
  constructor(payload) {
    Object.assign(this, payload);
    this.series = Object.fromEntries(
      Object.entries(payload.series).map(([key, encoded]) => [key, decodeDeltas(encoded)]),
    );
    this.start = this.seconds[0];
    this.end = this.seconds.at(-1);
    this.railProgress = this.course.toGo.map((toGo) => -toGo);
    let maxProgress = -Infinity;
    this.leaderProgress = this.seconds.map((_, frame) =>
      maxProgress = Math.max(
        maxProgress,
        ...this.series.toGo.map((values) => -values[frame]).filter(Number.isFinite),
      )
    );
  }

  /** Return the fractional frame at `t` seconds on the race clock. */
  getFrameAt(t) {
    return clamp(findFractionalIndex(this.seconds, t), 0, this.seconds.length - 1);
  }

  getTimeAtLeader(toGo) {
    return interpolateAt(
      this.seconds,
      clamp(findFractionalIndex(this.leaderProgress, -toGo), 0, this.seconds.length - 1),
    );
  }

  /** Return series `key` as one array for each runner, with `estimate` substituted for "efp". */
  getSeries(key, estimate = "efp") {
    if (key === "win") {
      return this.series[this.estimates[estimate].win] ?? this.runners.map(() => this.seconds.map(() => NaN));
    }
    return this.series[key.replace("efp", estimate)];
  }

  getPosition(runner, frame) {
    return [interpolateAt(this.series.x[runner], frame), interpolateAt(this.series.y[runner], frame)];
  }

  /** Return `[x, y, dx, dy]`: the position in metres and the unit direction of racing. */
  getCoursePose(toGo, railOffset = 0) {
    const { rail, hand } = this.course;
    const index = findFractionalIndex(this.railProgress, -toGo);
    const low = clamp(Math.floor(index), 0, rail.length - 2);
    const [[x0, y0], [x1, y1]] = [rail[low], rail[low + 1]];
    const segmentLength = Math.hypot(x1 - x0, y1 - y0);
    const [dx, dy] = [(x1 - x0) / segmentLength, (y1 - y0) / segmentLength];
    const distance = (index - low) * segmentLength;
    return [x0 + distance * dx + hand * railOffset * dy, y0 + distance * dy - hand * railOffset * dx, dx, dy];
  }
}

/** Format `seconds` as 1:41.55, like `format_race_time` in dashboard/components/formatters.py. */
export function formatRaceTime(seconds) {
  const hundredths = Math.round(Math.abs(seconds) * 100);
  const [minutes, remainder] = [Math.floor(hundredths / 6000), ((hundredths % 6000) / 100).toFixed(2)];
  return (seconds < 0 && hundredths ? "−" : "") +
    (minutes ? `${minutes}:${remainder.padStart(5, "0")}` : remainder);
}

export const formatFixed = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "–");
