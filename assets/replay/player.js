// The replay's state store, and the animation loop that advances its time `t` in seconds.
import { replaceQuery } from "../shell/url_state.js";
import { clamp } from "./race_data.js";

const MAX_SELECTED_RUNNERS = 2;
const URL_THROTTLE_MS = 400; // Safari allows at most 100 history updates in 30 seconds
// State keys that copy `t` at a throttled rate during playback: for slow animation, and for text.
const THROTTLE_MS = { animationTime: 45, textTime: 190 };
const DEFAULTS = { estimate: "efp", axis: "time", camera: "pack", overlay: "none" };

export class Player {
  #subscribers = [];
  #animationId = 0;
  #urlTimer = 0;
  #updatedAt = { animationTime: 0, textTime: 0 };
  #path = location.pathname;

  /** Timers and listeners are removed when `signal` aborts. */
  constructor(race, signal) {
    this.race = race;
    this.signal = signal;
    this.state = {
      ...race.state,
      playing: false,
      rate: 1,
      hovered: -1,
      panel: "events",
      waterfalls: {},
      openPaths: {},
    };
    this.frame = race.getFrameAt(this.state.t);
    signal.addEventListener("abort", () => {
      cancelAnimationFrame(this.#animationId);
      clearTimeout(this.#urlTimer);
    });
    document.addEventListener("visibilitychange", () => this.set({ playing: false }), { signal });
    // Store `t` in the URL before navigating, so that the back button restores it.
    const syncBeforeNavigation = ({ target }) => target.closest("a, [data-units]") && this.#syncUrl();
    document.addEventListener("click", syncBeforeNavigation, { signal, capture: true });
  }

  /** Call `listener(state)` now, and whenever one of `keys` changes. */
  subscribe(keys, listener) {
    this.#subscribers.push({ keys, listener });
    listener(this.state);
  }

  set(changes) {
    const next = { ...this.state, ...changes };
    for (const [key, ms] of Object.entries(THROTTLE_MS)) {
      if (next.playing && performance.now() - this.#updatedAt[key] < ms) continue;
      [next[key], this.#updatedAt[key]] = [next.t, performance.now()];
    }
    const changed = Object.keys(next).filter((key) => next[key] !== this.state[key]);
    Object.assign(this.state, next);
    this.frame = this.race.getFrameAt(this.state.t);
    if (changed.includes("playing")) this.#runClock();
    for (const { keys, listener } of this.#subscribers) {
      if (keys.some((key) => changed.includes(key))) listener(this.state);
    }
    if (changed.some((key) => key === "playing" || (key in this.race.state && key !== "t"))) {
      this.#syncUrl();
    } else if (changed.includes("t")) {
      this.#urlTimer ||= setTimeout(() => this.#syncUrl(), URL_THROTTLE_MS);
    }
  }

  seek(t) {
    this.set({ t: clamp(t, this.race.start, this.race.end) });
  }

  togglePlayback() {
    if (this.state.t >= this.race.end) this.seek(this.race.start);
    this.set({ playing: !this.state.playing });
  }

  stepFrames(frames) {
    const from = frames > 0 ? Math.floor(this.frame) : Math.ceil(this.frame);
    const to = clamp(from + frames, 0, this.race.seconds.length - 1);
    this.set({ t: this.race.seconds[to], playing: false });
  }

  /** Select or deselect `runner`. A third selection replaces the second. */
  toggleRunner(runner) {
    const others = this.state.selected.filter((other) => other !== runner);
    const wasSelected = others.length < this.state.selected.length;
    this.set({ selected: wasSelected ? others : [...others.slice(0, MAX_SELECTED_RUNNERS - 1), runner] });
  }

  /** The trip events of the selected runners, or the headline events if none is selected. */
  get events() {
    const { selected } = this.state;
    return this.race.events.filter((event) =>
      selected.length ? selected.includes(event.runner) : event.headline
    );
  }

  /** `t` advances by elapsed time, so a slow device drops frames and keeps the playback rate. */
  #runClock() {
    cancelAnimationFrame(this.#animationId);
    let previousTimestamp = performance.now();
    const onAnimationFrame = (now) => {
      const elapsedSeconds = (Math.max(now - previousTimestamp, 0) / 1000) * this.state.rate;
      const t = Math.min(this.state.t + elapsedSeconds, this.race.end);
      previousTimestamp = now;
      this.#animationId = requestAnimationFrame(onAnimationFrame);
      this.set({ t, playing: t < this.race.end && location.pathname === this.#path });
    };
    if (this.state.playing) this.#animationId = requestAnimationFrame(onAnimationFrame);
  }

  #syncUrl() {
    clearTimeout(this.#urlTimer);
    this.#urlTimer = 0;
    if (location.pathname !== this.#path) return; // navigation to another page has begun
    const { state, race } = this;
    const defaults = Object.entries({ ...DEFAULTS, chart: Object.keys(race.charts)[0] });
    replaceQuery({
      t: state.t === race.start ? "" : Number(state.t.toFixed(3)),
      runners: state.selected.map((runner) => race.runners[runner].number).join(","),
      ...Object.fromEntries(
        defaults.map(([key, defaultValue]) => [key, state[key] !== defaultValue && state[key]]),
      ),
    });
  }
}
