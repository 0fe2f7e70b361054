// A race that grows in place, from the responses of dashboard/panels/live/payload.py.
import { RaceData } from "../replay/race_data.js";

const computeSeconds = ({ frameSeconds, clockStart }, frameCount) =>
  Array.from({ length: frameCount }, (_, frame) => frame * frameSeconds - clockStart);

const countFrames = (update) => update.firstFrame + update.series.row.deltas[0].length;

/** The server omits a series with no value in these frames, but the replay always reads these three. */
function completeSeries({ series }) {
  const empty = { decimals: 0, deltas: series.row.deltas.map((row) => row.map(() => null)) };
  return { x: empty, y: empty, toGo: empty, ...series };
}

export class LiveRaceData extends RaceData {
  /** `update` must have a `layout`. `state` is the player's initial state. */
  constructor(update, state) {
    const { race_id: id, layout } = update;
    const seconds = computeSeconds(update, countFrames(update));
    super({ id, ...layout, seconds, series: completeSeries(update), state });
    Object.assign(this, { calls: null, events: [], fractions: [], runners: update.runners });
    this.applyUpdate(update);
  }

  /** Whether `update` continues this race, with no series that the components were built without. */
  canApply(update) {
    return update.revision === this.revision && Object.keys(update.series).every((key) => key in this.series);
  }

  /** Replace the frames from `update.firstFrame` on. */
  applyUpdate(update) {
    const { firstFrame, revision, finalCount, winningTime, frameSeconds } = update;
    const frameCount = countFrames(update);
    const seconds = computeSeconds(update, frameCount);
    const tail = new RaceData({
      seconds: seconds.slice(firstFrame),
      series: completeSeries(update),
      course: this.course,
    });
    for (const [key, runners] of Object.entries(this.series)) {
      this.series[key] = runners.map((previous, runner) => {
        const values = new Float64Array(frameCount).fill(NaN, firstFrame);
        values.set(previous.subarray(0, firstFrame));
        values.set(tail.series[key]?.[runner] ?? [], firstFrame);
        return values;
      });
    }
    const isFinished = update.status === "finished";
    update.runners.forEach((runner, index) => {
      const finishFrame = runner.finishFrame ?? (isFinished ? frameCount - 1 : Infinity);
      Object.assign(this.runners[index], { place: "", margin: "", time: "", ...runner, finishFrame });
    });
    const [start, end] = [seconds[0], seconds.at(-1)];
    const expectedEnd = isFinished ? end : Math.max(end, this.minDuration);
    Object.assign(this, { revision, finalCount, winningTime, frameSeconds, isFinished });
    Object.assign(this, { seconds, start, end, expectedEnd });
    const earlierProgress = this.leaderProgress[firstFrame - 1] ?? -Infinity;
    const tailProgress = tail.leaderProgress.map((progress) => Math.max(progress, earlierProgress));
    this.leaderProgress = this.leaderProgress.slice(0, firstFrame).concat(tailProgress);
  }
}
