// Overlays on the map: the clock, the fractions and a caption for the current trip event.
import { buildSaddleCloth, createElement, setText } from "./dom.js";
import { buildOpenPathToggle } from "./open_path.js";
import { formatRaceTime, interpolateAt } from "./race_data.js";

const CAPTION_SECONDS = 4;
const MAX_FRACTIONS = 4;

/** The clock stops at the winning time. */
function buildClock(player) {
  const { race } = player;
  const [time, detail] = [
    createElement("span", { id: "replay-clock", role: "timer" }),
    createElement("span.detail"),
  ];
  player.subscribe(["animationTime"], ({ t }) => {
    const { name, metres, digits } = race.units.along;
    const toGo = Math.max(-interpolateAt(race.leaderProgress, player.frame), 0);
    const isFinished = race.winningTime !== null && t >= race.winningTime;
    const remaining = t < 0 ? "Run-up" : `${(toGo / metres).toFixed(digits)}${name} to go`;
    setText(time, formatRaceTime(isFinished ? race.winningTime : t));
    setText(detail, isFinished ? "Winner's time" : remaining);
  });
  return createElement(".clock", {}, time, detail);
}

function buildFractions(player) {
  const fractions = player.race.fractions;
  const items = fractions.map(({ label, time }) =>
    createElement("span", {}, createElement("small", {}, label), time)
  );
  player.subscribe(["textTime"], ({ t }) => {
    const passedCount = fractions.filter((fraction) => fraction.t <= t).length;
    items.forEach((item, index) =>
      item.toggleAttribute("hidden", index >= passedCount || index < passedCount - MAX_FRACTIONS)
    );
  });
  return createElement(".fractions", { title: "The leader's time at each call" }, items);
}

function buildCaption(player) {
  const line = createElement(".caption");
  let currentEvent = null;
  player.subscribe(["textTime", "selected"], ({ t }) => {
    const event = player.events.findLast((candidate) =>
      t > player.race.start && candidate.t <= t && t <= Math.max(candidate.end, candidate.t + CAPTION_SECONDS)
    );
    if (event === currentEvent) return;
    currentEvent = event;
    line.replaceChildren(...(event ? buildEventText(player.race, event) : []));
  });
  return line;
}

export function buildEventText(race, event) {
  const runner = race.runners[event.runner];
  return [
    buildSaddleCloth(runner),
    createElement("span", {}, createElement("b", {}, runner.name), ` ${event.text}`),
  ];
}

export function buildCaptions(player) {
  const pathControl = player.race.calls
    ? createElement(".badge", {}, "Schematic: interpolated between calls")
    : player.race.hasOpenPaths && buildOpenPathToggle(player);
  return [
    createElement(".timing", {}, buildClock(player), buildFractions(player), pathControl),
    buildCaption(player),
  ];
}
