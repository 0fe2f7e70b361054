// A player that follows the newest frame until the viewer pauses or seeks.
import { Player } from "../replay/player.js";

// Frames arrive in bursts, so playback trails the newest by this on average, plus half a frame.
const LAG_SECONDS = 0.25;
const MAX_LAG_SECONDS = 1.2; // further behind than this, playback jumps
const CATCH_UP_GAIN = 0.7; // the change in rate for each second of error in the lag

export class LivePlayer extends Player {
  constructor(race, signal) {
    super(race, signal);
    Object.assign(this.state, { isFollowing: false, dataVersion: 0 });
    document.addEventListener("visibilitychange", () => this.state.isFollowing && this.returnToLive(), {
      signal,
    });
  }

  returnToLive() {
    super.set({ t: this.race.end, playing: !this.race.isFinished, isFollowing: true, rate: 1 });
  }

  applyUpdate(update) {
    const previousStart = this.race.start;
    this.race.applyUpdate(update);
    // The clock's zero moves until the run-up ends.
    const t = Math.min(this.state.t + this.race.start - previousStart, this.race.end);
    const playing = this.state.isFollowing ? !document.hidden : this.state.playing;
    super.set({ t, playing, dataVersion: this.state.dataVersion + 1 });
  }

  set(changes) {
    // Only the animation loop sets both. Once it reaches the newest frame, it stays with it.
    const isTick = "t" in changes && "playing" in changes;
    if (!isTick || !(this.state.isFollowing || changes.t >= this.race.end)) return super.set(changes);
    const { end, frameSeconds, isFinished } = this.race;
    const lagError = end - this.state.t - LAG_SECONDS - frameSeconds / 2;
    const rate = isFinished ? 1 : 1 + CATCH_UP_GAIN * lagError;
    const advanced = this.state.t + (changes.t - this.state.t) * Math.max(rate, 0.2);
    const t = changes.t >= end ? end : Math.min(Math.max(advanced, end - MAX_LAG_SECONDS), end);
    super.set({ t, playing: !isFinished || t < end, isFollowing: true, rate: 1 });
  }

  seek(t) {
    super.set({ isFollowing: false });
    super.seek(t);
  }

  stepFrames(frames) {
    super.set({ isFollowing: false, playing: false });
    const from = frames > 0 ? Math.floor(this.frame) : Math.ceil(this.frame);
    super.seek(this.race.seconds[from + frames] ?? this.state.t);
  }

  togglePlayback() {
    if (this.race.isFinished) super.togglePlayback();
    else super.set({ playing: !this.state.playing, isFollowing: false });
  }
}
