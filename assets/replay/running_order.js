// The running order. A row shows its runner's result once the runner has passed the wire.
import { buildSaddleCloth, createElement, setText } from "./dom.js";
import { formatFixed } from "./race_data.js";

function selectColumns({ series, units }) {
  return [
    { key: "gap", title: "Behind", unit: "lengths", digits: 1, description: "Lengths behind the leader" },
    { key: "speed", title: "Speed", unit: units.speed, digits: 1, description: "Speed over the ground" },
    {
      key: "rail",
      title: "Rail",
      unit: `${units.rail} off`,
      digits: units.railDigits,
      description: "From the inner rail",
    },
    {
      key: "efp",
      title: "EFP",
      unit: "0 to 1",
      digits: 2,
      description: "Expected finish position. Lower is better",
    },
    {
      key: "efp_place",
      title: "Exp.",
      unit: "place",
      digits: 1,
      description: "EFP as an expected place. Lower is better",
    },
    {
      key: "win",
      title: "Win",
      unit: "%",
      digits: 0,
      description: "Chance of winning, which knows the odds only if the chosen estimate does",
    },
  ].filter(({ key }) => key in series);
}

function buildOdds({ odds, isFavourite }) {
  const mark = isFavourite && createElement("abbr", { title: "Favourite" }, "F");
  return odds && createElement("span.odds", {}, odds, mark);
}

/** The trip comments of the selected runners, which stay in view below the rows. */
function buildComments(player) {
  const comments = createElement(".comments");
  player.subscribe(["selected"], ({ selected }) => {
    const runners = selected.map((runner) => player.race.runners[runner]).filter(({ comment }) => comment);
    comments.replaceChildren(
      ...runners.map((runner) => createElement("p", {}, buildSaddleCloth(runner), runner.comment)),
    );
  });
  return comments;
}

function buildRow(player, runner, index, columns) {
  const { race } = player;
  const [place, margin, time] = [createElement("span.place"), createElement("span"), createElement("span")];
  const cells = columns.map(({ key }) => createElement(`span.live.${key}`));
  const name = createElement(
    "span.name",
    {},
    createElement("b", {}, runner.name),
    createElement("small", {}, runner.jockey),
  );
  const listeners = {
    onclick: () => player.toggleRunner(index),
    onpointerenter: ({ pointerType }) => pointerType === "mouse" && player.set({ hovered: index }),
  };
  const button = createElement(
    "button.runner",
    { title: runner.comment, ...listeners },
    [place, buildSaddleCloth(runner), name, buildOdds(runner)],
    cells,
    createElement("span.status", {}, margin, time),
  );

  function update(frame, estimate) {
    const getValue = (key) => race.getSeries(key, estimate)?.[index][frame];
    const isFinished = frame >= runner.finishFrame;
    const isUntracked = Number.isNaN(getValue("toGo"));
    button.style.translate = `0 ${100 * (getValue("row") - 1)}%`;
    button.dataset.state = isFinished ? "home" : isUntracked ? "unseen" : "racing";
    setText(place, isFinished ? runner.place : formatFixed(getValue("position"), 0));
    setText(margin, isFinished ? runner.wirePlace || runner.margin : "");
    setText(time, isFinished && runner.time || runner.missingReason);
    columns.forEach(({ key, digits }, column) => {
      const leading = key === "gap" && getValue("position") === 1;
      setText(cells[column], leading ? "Lead" : formatFixed(getValue(key), digits));
      if (key === "win") cells[column].style.backgroundSize = `${getValue(key) || 0}% 70%`;
    });
  }

  player.subscribe(["selected", "hovered"], ({ selected, hovered }) => {
    button.ariaPressed = selected.includes(index);
    button.classList.toggle("hovered", hovered === index);
  });
  return { button, update };
}

export function buildRunningOrder(player) {
  const { race } = player;
  const columns = selectColumns(race);
  const rows = race.runners.map((runner, index) => buildRow(player, runner, index, columns));
  const title = createElement("h2");
  const headings = columns.map(({ key, title, unit, description }) =>
    createElement(`span.live.for-${key}`, { title: description }, title, createElement("small", {}, unit))
  );
  const header = createElement(
    ".heading",
    {},
    title,
    race.runners.some(({ odds }) => odds) && createElement("span.odds", {}, "Odds"),
    headings,
    createElement("span.status", {}, createElement("span", {}, "Lengths"), createElement("span", {}, "Time")),
  );
  let renderedKey = "";
  player.subscribe(["textTime", "estimate", "dataVersion"], ({ estimate, dataVersion }) => {
    const frame = Math.floor(player.frame);
    if (renderedKey === frame + estimate + dataVersion) return;
    renderedKey = frame + estimate + dataVersion;
    const lastFinishFrame = Math.max(...race.runners.map((runner) => runner.finishFrame));
    header.dataset.state = frame >= lastFinishFrame ? "home" : "racing";
    setText(title, frame >= lastFinishFrame ? "Result" : "Running order");
    for (const { update } of rows) update(frame, estimate);
  });
  const style = `--runners:${rows.length}`;
  const sizeClass = rows.length <= 8 ? ".roomy" : "";
  return createElement(
    `section.replay-order${sizeClass}`,
    { style },
    header,
    createElement(".rows", {}, rows.map(({ button }) => button)),
    buildComments(player),
  );
}
