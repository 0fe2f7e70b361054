// "Why, right now": what moved the selected runner's estimate, at the last explained frame that has passed.
import { buildSaddleCloth, createElement } from "./dom.js";
import { formatFixed, formatRaceTime } from "./race_data.js";

const URL_ROUNDING_SECONDS = 0.006; // a link to a frame gives its time in hundredths
const MIN_RANGE_POINTS = 10;

const formatSigned = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;

/** Build a row whose bar spans `start` to `start + points`, on an axis from `low` over `range` points. */
function buildStep(selector, [label, value, points], start, { low, range, base }) {
  const toPercent = (length) => `${(100 * length) / range}%`;
  const cssClass = points < 0 ? "bad" : "good";
  const style = `left:${toPercent(Math.min(start, start + points) - low)};width:${
    toPercent(Math.abs(points))
  }`;
  return createElement(selector, { title: `${label}: ${value}` }, [
    createElement("span", {}, createElement("span.label", {}, label), createElement("small", {}, value)),
    createElement(
      `span.reach.${cssClass}`,
      { style: `--base:${toPercent(base - low)}` },
      createElement("i", { style }),
    ),
    createElement(`b.${cssClass}`, {}, formatSigned(points)),
  ]);
}

function buildBars({ base, bars }) {
  const levels = [base];
  for (const [, , points] of bars) levels.push(levels.at(-1) + points);
  const low = Math.min(...levels);
  const axis = { low, range: Math.max(Math.max(...levels) - low, MIN_RANGE_POINTS), base };
  return bars.map((bar, index) => buildStep(".step", bar, levels[index], axis));
}

/** Build a disclosure that stays open from one frame to the next while its `key` is in `openKeys`. */
function buildDisclosure(openKeys, key, summary, rows) {
  const ontoggle = ({ target }) => openKeys[target.open ? "add" : "delete"](key);
  const details = createElement("details", { ontoggle }, summary, rows);
  details.open = openKeys.has(key);
  return details;
}

function buildReasons({ reasons }, openKeys) {
  const sizes = reasons.flatMap((reason) => [reason, ...reason[3]]).map(([, , points]) => Math.abs(points));
  const limit = Math.max(MIN_RANGE_POINTS / 2, ...sizes);
  const axis = { low: -limit, range: 2 * limit, base: 0 };
  return reasons.map((reason) =>
    buildDisclosure(
      openKeys,
      reason[0],
      buildStep("summary.step", reason, 0, axis),
      reason[3].map((bar) => buildStep(".step", bar, 0, axis)),
    )
  );
}

function buildExplanation(race, index, explanation, openKeys) {
  const { estimate, since, t } = explanation;
  const runner = race.runners[index];
  const formatPlace = (seconds) =>
    formatFixed(race.getSeries("efp_place", estimate)[index][Math.round(race.getFrameAt(seconds))], 1);
  const verdict = `: expected place ${formatPlace(t)}${since === null ? "" : `, from ${formatPlace(since)}`}`;
  const origin = since === null ? "against an average runner" : `change since ${formatRaceTime(since)}`;
  const total = createElement(
    "summary.note",
    {},
    `The whole estimate: beats ${(100 * (1 - explanation.efp)).toFixed(0)}% of rivals`,
  );
  const legend = [createElement("span.bad", {}, "◂ hurts"), " ", createElement("span.good", {}, "helps ▸")];
  return [
    createElement(
      "p.verdict",
      { title: race.estimates[estimate].description },
      buildSaddleCloth(runner),
      createElement("span", {}, createElement("b", {}, runner.name), verdict),
    ),
    createElement(
      "p.note",
      { title: "In percentage points of rivals beaten" },
      createElement("span", {}, `At ${formatRaceTime(t)}, ${race.estimates[estimate].label}: ${origin}`),
      createElement("span", {}, legend),
    ),
    ...buildReasons(explanation, openKeys),
    buildDisclosure(openKeys, "total", total, buildBars(explanation)),
  ];
}

function selectHint(runner, explanations) {
  if (!explanations) {
    return runner
      ? "Loading…"
      : "Choose a runner, in the order or on the map, to see why the model rates it as it does.";
  }
  return explanations.length
    ? `The first explanation of this estimate is at ${formatRaceTime(explanations[0].t)}.`
    : "There is no explanation of this estimate for this runner. EFP needs most of the field to be tracked.";
}

/** A runner's waterfalls are requested once, when it is first selected. */
export function buildWaterfall(player) {
  const { race } = player;
  const body = createElement(".waterfall");
  const openKeys = new Set();
  let rendered;
  player.subscribe(["selected"], ({ selected, waterfalls }) => {
    const requested = selected.map((runner) => race.runners[runner].number).filter((number) =>
      !(number in waterfalls)
    );
    if (requested.length && race.series.efp) {
      window.dash_clientside.set_props("replay-requested", { data: requested });
    }
  });
  player.subscribe(["textTime", "selected", "waterfalls", "panel", "estimate"], (state) => {
    const index = state.selected.at(-1);
    const runner = race.runners[index];
    const estimate = race.estimates[state.estimate]?.explainedBy;
    const explanations = race.series.efp
      ? state.waterfalls[runner?.number]?.filter((item) => item.estimate === estimate)
      : [];
    const latest = explanations?.findLast(({ t }) => t <= state.t + URL_ROUNDING_SECONDS);
    const content = latest ?? selectHint(runner, explanations);
    if (state.panel !== "why" || rendered === content) return;
    rendered = content;
    body.replaceChildren(
      ...(latest ? buildExplanation(race, index, latest, openKeys) : [createElement("p.hint", {}, content)]),
    );
  });
  return body;
}
