// Playback controls: buttons, the scrubber with its event markers, and keyboard shortcuts.
import { buildSelect, createElement } from "./dom.js";
import { swapCameras } from "./map.js";
import { formatRaceTime } from "./race_data.js";

const RATES = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_SECONDS = 5;
const KEY_HELP = [
  ["Space", "Play or pause"],
  ["← →", "Step a frame; with Shift, five seconds"],
  ["Home End", "The gate, or the result"],
  ["− +", "Slower or faster"],
  ["[ ]", "Previous or next key moment"],
  ["1–9 0", "Choose numbers 1 to 10"],
  ["Esc", "Choose nobody"],
  ["C", "Swap cameras"],
  ["P N", "Previous or next race"],
];

function changeRate(player, steps) {
  player.set({ rate: RATES[RATES.indexOf(player.state.rate) + steps] ?? player.state.rate });
}

function seekToEvent(player, direction) {
  const candidates = player.events.filter(({ t }) => direction * (t - player.state.t) > 0);
  if (candidates.length) player.seek(candidates.at(direction > 0 ? 0 : -1).t);
}

/** Match the program number exactly, so "1" selects 1 and never 1A. "0" selects 10. */
function toggleProgramNumber(player, digit) {
  const runner = player.race.runners.findIndex(({ number }) => number === (digit === "0" ? "10" : digit));
  if (runner >= 0) player.toggleRunner(runner);
}

function getKeyAction(player, { key, shiftKey }) {
  const moveTime = (sign) =>
    shiftKey ? player.seek(player.state.t + sign * SKIP_SECONDS) : player.stepFrames(sign);
  const followRaceLink = (relation) => document.querySelector(`.race-steps a[rel=${relation}]`)?.click();
  if (/^\d$/.test(key)) return () => toggleProgramNumber(player, key);
  return {
    " ": () => player.togglePlayback(),
    arrowleft: () => moveTime(-1),
    arrowright: () => moveTime(1),
    home: () => player.seek(player.race.start),
    end: () => player.seek(player.race.end),
    "-": () => changeRate(player, -1),
    "+": () => changeRate(player, 1),
    "=": () => changeRate(player, 1),
    "[": () => seekToEvent(player, -1),
    "]": () => seekToEvent(player, 1),
    escape: () => player.set({ selected: [] }),
    c: () => swapCameras(player),
    p: () => followRaceLink("prev"),
    n: () => followRaceLink("next"),
  }[key.toLowerCase()];
}

/** Shortcuts are ignored when the replay is scrolled out of view, or the focused control uses the key. */
export function bindKeyboard(player, replayElement) {
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    const isHandledByControl =
      target.closest("select, textarea, input:not(.scrubber), [role=slider], [role=tab], [role=grid]") ||
      (event.key === "Escape" && document.querySelector("details.menu[open], [role=dialog]")) ||
      (event.key === " " && target.closest("button, summary"));
    if (
      isHandledByControl || event.ctrlKey || event.metaKey || event.altKey ||
      replayElement.getBoundingClientRect().bottom < 0
    ) return;
    const action = getKeyAction(player, event);
    if (!action) return;
    event.preventDefault();
    action();
  }, { signal: player.signal, capture: true }); // before Escape closes a menu
  // A control that the pointer used gives up the focus, or it would take the next Space or arrow key.
  let isPointerInput = false;
  const options = { signal: player.signal, capture: true };
  document.addEventListener("pointerdown", () => (isPointerInput = true), options);
  document.addEventListener("keydown", () => (isPointerInput = false), options);
  function releaseFocus(selector) {
    if (isPointerInput && document.activeElement.closest(selector)) document.activeElement.blur();
  }
  const clickTargets = "race-replay :is(button, summary), #page :is([role=grid], [role=tab])";
  document.addEventListener("click", () => releaseFocus(clickTargets), { signal: player.signal });
  replayElement.addEventListener("change", () => releaseFocus("select"));
}

function buildScrubber(player) {
  const { race } = player;
  const toPercent = (t) => `${(100 * (t - race.start)) / (race.end - race.start)}%`;
  const range = { type: "range", step: "any", "aria-label": "Race time" };
  const input = createElement("input.scrubber", {
    ...range,
    oninput: () => player.seek(input.valueAsNumber),
  });
  const marks = createElement(".marks");
  player.subscribe(["animationTime", "dataVersion"], ({ t }) => {
    Object.assign(input, { min: race.start, max: race.end, value: t });
    input.ariaValueText = formatRaceTime(Math.round(t));
    input.style.backgroundSize = `${toPercent(t)} 4px, 100% 4px`;
  });
  player.subscribe(["selected"], () => {
    marks.replaceChildren(...player.events.map((event) => {
      const title = `${race.runners[event.runner].name} ${event.text}`;
      const onclick = () => player.seek(event.t);
      return createElement(`button.${event.cssClass}`, {
        title,
        tabindex: -1,
        style: `left:${toPercent(event.t)}`,
        onclick,
      });
    }));
  });
  return createElement(".scrub", {}, marks, input);
}

export function buildPlaybackControls(player) {
  const buildButton = (icon, label, key, onclick) =>
    createElement(`button.icon.${icon}`, { "aria-label": label, title: `${label} (${key})`, onclick });
  const play = buildButton("play", "Play", "Space", () => player.togglePlayback());
  player.subscribe(["playing"], ({ playing }) => {
    play.ariaLabel = playing ? "Pause" : "Play";
    play.title = `${play.ariaLabel} (Space)`;
  });
  const keys = KEY_HELP.flatMap((
    [key, description],
  ) => [createElement("kbd", {}, key), createElement("span", {}, description)]);
  return createElement(".replay-transport", {}, [
    play,
    buildButton("back", "Back a frame", "←", () => player.stepFrames(-1)),
    buildButton("forward", "Forward a frame", "→", () => player.stepFrames(1)),
    buildScrubber(player),
    buildSelect(player, "rate", "Speed", RATES.map((rate) => [rate, `${rate}×`]), Number),
    createElement("details.menu.keys", {}, createElement("summary", {}, "Keys"), createElement("", {}, keys)),
  ]);
}
