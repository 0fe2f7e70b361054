// The panel under the running order: trip events, the SHAP waterfall and a comparison of two runners.
import { buildEventText } from "./captions.js";
import { buildButtonGroup, buildSaddleCloth, createElement, setText } from "./dom.js";
import { buildWaterfall } from "./waterfall.js";

const TABS = {
  events: { label: "Key moments" },
  why: { label: "Why, right now" },
  compare: { label: "Compare" },
};

function buildTripComment(runner) {
  const text = createElement(
    "span",
    {},
    createElement("i", {}, runner.comment),
    " ",
    createElement("a", { href: runner.report }, "Ride report"),
  );
  return createElement("p.verdict", {}, buildSaddleCloth(runner), text);
}

function buildEventList(player) {
  const { race } = player;
  const list = createElement(".moments");
  let items = [];
  player.subscribe(["selected"], ({ selected }) => {
    items = player.events.map((event) => {
      const time = createElement(`time.${event.cssClass}`, {}, event.time);
      return [
        event,
        createElement("button", { onclick: () => player.seek(event.t) }, time, buildEventText(race, event)),
      ];
    });
    const emptyHint = !items.length && createElement("p.hint", {}, "Nothing stood out in the data.");
    list.replaceChildren(
      createElement(
        "",
        {},
        selected.map((runner) => buildTripComment(race.runners[runner])),
        items.map(([, item]) => item),
        emptyHint,
      ),
    );
  });
  player.subscribe(["textTime", "selected"], ({ t }) => {
    const current = items.findLast(([event]) => event.t <= t)?.[1];
    if (!current?.ariaCurrent) {
      for (const [, item] of items) item.ariaCurrent = item === current ? "time" : null;
      if (current && player.state.playing) list.scrollTop = current.offsetTop - list.clientHeight / 2;
    }
  });
  return list;
}

function buildComparison(player) {
  const { race } = player;
  const body = createElement(".comparison");
  const gapCell = createElement("th");
  player.subscribe(["selected"], ({ selected }) => {
    const pair = selected.map((runner) => race.runners[runner]);
    const buildRow = (title, values) =>
      createElement(
        "tr",
        {},
        createElement("th", { scope: "row" }, title),
        values.map((value) => createElement("td", {}, value)),
      );
    const table = createElement("table", {}, [
      createElement(
        "tr",
        {},
        gapCell,
        pair.map((runner) => createElement("th", { title: runner.name }, buildSaddleCloth(runner))),
      ),
      buildRow("Finish", pair.map(({ place }) => place)),
      ...race.metrics.map((title, index) => buildRow(title, pair.map(({ metrics }) => metrics[index]))),
    ]);
    body.replaceChildren(
      pair.length === 2 ? table : createElement("p.hint", {}, "Choose two runners to compare their trips."),
    );
  });
  player.subscribe(["textTime", "selected"], ({ selected }) => {
    const [first, second] = selected.map((runner) => race.series.gap?.[runner][Math.floor(player.frame)]);
    const ahead = race.runners[selected[first < second ? 0 : 1]];
    const margin = Math.abs(first - second);
    const isRacing = selected.every((runner) => player.frame < race.runners[runner].finishFrame);
    setText(gapCell, isRacing && margin >= 0 ? `${ahead.name} is ${margin.toFixed(1)} lengths ahead` : "");
  });
  return body;
}

export function buildPanel(player) {
  const bodies = {
    events: buildEventList(player),
    why: buildWaterfall(player),
    compare: buildComparison(player),
  };
  player.subscribe(["selected"], ({ selected }) => {
    player.set({
      panel: ["events", player.race.series.efp ? "why" : "events", "compare"][selected.length],
    });
  });
  player.subscribe(["panel"], (state) => {
    for (const [key, body] of Object.entries(bodies)) body.hidden = key !== state.panel;
  });
  const tabs = createElement(".tabs", {}, buildButtonGroup(player, "panel", "Panel", TABS));
  return createElement("section.replay-panel", {}, tabs, Object.values(bodies));
}
