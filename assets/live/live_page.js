// The <live-race> custom element: it polls for the races in progress, and plays one of them.
import { buildSaddleCloth, createElement, setText } from "../replay/dom.js";
import "../replay/replay_element.js";
import { buildLiveButton, buildLivePanel, buildNoticeList } from "./live_panel.js";
import { LivePlayer } from "./live_player.js";
import { LiveRaceData } from "./live_race_data.js";

const RACE_POLL_MS = 300;
const LIST_POLL_MS = 2000; // also the interval for a race that has finished, or whose tab is hidden
const REQUEST_TIMEOUT_MS = 5000;
const STATUS_LABELS = {
  waiting: "Waiting for the off",
  recalled: "False start",
  running: "Running",
  finished: "Finished",
};
const INITIAL_STATE = { selected: [], estimate: "efp", axis: "time", camera: "pack", overlay: "none" };

function formatFeedStatus({ status, feed_stopped: isStopped, feed_age_seconds: age }) {
  if (status === "finished") return "Finished. The order is from tracking, and is not the official result";
  if (isStopped) return `The feed has stopped: nothing for ${age.toFixed(0)} s`;
  return `${STATUS_LABELS[status]} · feed ${age.toFixed(1)} s old`;
}

function buildRaceLink(race, isCurrent) {
  const label = `${race.title} · ${race.feed_stopped ? "Feed stopped" : STATUS_LABELS[race.status]}`;
  const href = `/live?${new URLSearchParams({ race: race.race_id, circuit: race.circuit })}`;
  return createElement("a", { href, "aria-current": isCurrent }, label);
}

function buildRunnerList(runners) {
  const buildItem = (runner) =>
    createElement("li", {}, buildSaddleCloth(runner), createElement("b", {}, runner.name), runner.jockey);
  return createElement("ul.live-runners", {}, runners.map(buildItem));
}

class LiveElement extends HTMLElement {
  #controller = new AbortController();
  #raceId = new URLSearchParams(location.search).get("race");
  #isRaceChosen = this.#raceId !== null;
  #notices = buildNoticeList();
  #title = createElement("strong");
  #status = createElement("span.live-status");
  #renderedKeys = { list: "", runners: "" };
  #needsLayout = true;
  player = null;

  connectedCallback() {
    document.getElementById("live-race").replaceChildren(this.#title, this.#status);
    this.#poll(() => this.#refreshList());
    this.#poll(() => this.#refreshRace());
  }

  disconnectedCallback() {
    this.#controller.abort();
  }

  /** Call `refresh` until this element is removed. It returns the interval in ms before the next call. */
  async #poll(refresh) {
    while (!this.#controller.signal.aborted) {
      const startedAt = performance.now();
      let intervalMs = LIST_POLL_MS;
      try {
        intervalMs = await refresh();
      } catch (error) {
        if (!error.isRequestError) reportError(error);
        this.#showStatus("The server can't be reached, so this is not live", true);
      }
      await new Promise((resolve) => setTimeout(resolve, startedAt + intervalMs - performance.now()));
    }
  }

  async #fetchJson(url) {
    try {
      const signal = AbortSignal.any([this.#controller.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
      return await (await fetch(url, { signal })).json();
    } catch (cause) {
      throw Object.assign(new Error(`${url} failed`, { cause }), { isRequestError: true });
    }
  }

  async #refreshList() {
    const races = await this.#fetchJson("/api/live");
    // Unless the viewer chose a race, move on from one that is not running to one that is.
    const isRunning = (race) => race?.status === "running" && !race.feed_stopped;
    const current = races.find((race) => race.race_id === this.#raceId);
    const isIdle = !isRunning(current) && (this.player?.state.isFollowing ?? true);
    if (!this.#isRaceChosen && races.length && (!this.#raceId || (isIdle && isRunning(races[0])))) {
      this.#raceId = races[0].race_id;
    }
    const links = races.map((race) => buildRaceLink(race, race.race_id === this.#raceId));
    const listKey = links.map((link) => link.outerHTML).join();
    if (listKey !== this.#renderedKeys.list) document.getElementById("live-races").replaceChildren(...links);
    this.#renderedKeys.list = listKey;
    document.getElementById("live-empty").hidden = races.length > 0 || this.childElementCount > 0;
    if (!this.#raceId) this.#showStatus("", false);
    return this.#raceId ? LIST_POLL_MS : LIST_POLL_MS / 4;
  }

  async #refreshRace() {
    if (!this.#raceId) return RACE_POLL_MS / 3;
    const race = this.#needsLayout ? null : this.player?.race;
    const query = new URLSearchParams({
      revision: race?.revision ?? "",
      from: race?.finalCount ?? 0,
      units: this.units,
    });
    const update = await this.#fetchJson(`/api/live/${encodeURIComponent(this.#raceId)}?${query}`);
    if (!update) {
      this.#showStatus("This race is not live now", true);
      if (!this.#isRaceChosen) this.#raceId = null;
      return LIST_POLL_MS;
    }
    setText(this.#title, [update.title, update.conditions].filter(Boolean).join(" · "));
    this.#showStatus(formatFeedStatus(update), update.feed_stopped || update.status === "recalled");
    this.#notices[1](update.notices);
    this.#needsLayout = false;
    if (!update.series) this.#showRunnerList(update.runners);
    else if (update.layout) this.#mountPlayer(update);
    else if (!race.canApply(update)) this.#needsLayout = true;
    else if (!(race.isFinished && race.finalCount === race.seconds.length)) this.player.applyUpdate(update);
    const isComplete = update.status === "finished" && update.finalCount === this.player?.race.seconds.length;
    return this.#needsLayout ? 0 : isComplete || document.hidden ? LIST_POLL_MS : RACE_POLL_MS;
  }

  #showStatus(text, isWarning) {
    setText(this.#status, text);
    this.#status.classList.toggle("warning", isWarning);
  }

  #showRunnerList(runners) {
    const runnersKey = JSON.stringify(runners);
    if (this.player || runnersKey !== this.#renderedKeys.runners) {
      this.replaceChildren(createElement("section.card", {}, buildRunnerList(runners), this.#notices[0]));
    }
    [this.player, this.#renderedKeys.runners] = [null, runnersKey];
  }

  #mountPlayer(update) {
    const { charts } = update.layout;
    const previous = this.player?.race.id === update.race_id ? this.player.state : {};
    const { camera, axis } = { ...INITIAL_STATE, ...previous };
    const chart = previous.chart in charts ? previous.chart : Object.keys(charts)[0];
    const replay = Object.assign(document.createElement("race-replay"), {
      race: new LiveRaceData(update, { ...INITIAL_STATE, t: 0, camera, axis, chart }),
      createPlayer: (race, signal) => new LivePlayer(race, signal),
      buildPanel: (player) => buildLivePanel(player, this.#notices[0]),
    });
    this.replaceChildren(replay);
    this.player = replay.player;
    replay.querySelector(".scrub").after(buildLiveButton(this.player));
    this.player.returnToLive();
  }
}

customElements.define("live-race", LiveElement);

export function openLivePage(units) {
  document.getElementById("live-stage").replaceChildren(Object.assign(new LiveElement(), { units }));
  return units;
}
