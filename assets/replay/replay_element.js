// The <race-replay> custom element. Removing it from the document stops its timers and listeners.
import { createElement } from "./dom.js";
import { buildMap } from "./map.js";
import { buildPanel } from "./panel.js";
import { bindKeyboard, buildPlaybackControls } from "./playback_controls.js";
import { Player } from "./player.js";
import { RaceData } from "./race_data.js";
import { buildRunningOrder } from "./running_order.js";
import { buildTimeline } from "./timeline.js";

export { addOpenPath } from "./open_path.js";

/** The page's tables mark a runner's row with the class `runner-<index>`. */
function linkTables(player) {
  const highlight = createElement("style");
  player.subscribe(["selected"], ({ selected }) => {
    highlight.textContent = selected.map((runner) =>
      `.grid-row:has(.runner-${runner}){background:var(--chosen)}`
    )
      .join(
        "",
      );
  });
  document.addEventListener("click", ({ target }) => {
    const runnerCell = !target.closest("a") && target.closest(".grid-row")?.querySelector("[class^=runner-]");
    if (runnerCell) player.toggleRunner(Number(runnerCell.className.replace("runner-", "")));
  }, { signal: player.signal });
  return highlight;
}

class ReplayElement extends HTMLElement {
  #controller = new AbortController();
  // The live page replaces these two.
  createPlayer = (race, signal) => new Player(race, signal);
  buildPanel = buildPanel;

  connectedCallback() {
    const player = this.player = this.createPlayer(this.race, this.#controller.signal);
    this.append(
      createElement("section.replay-screen", {}, buildMap(player), buildPlaybackControls(player)),
      createElement(".replay-side", {}, buildRunningOrder(player), this.buildPanel(player)),
      buildTimeline(player),
      linkTables(player),
    );
    for (const child of this.querySelectorAll("canvas, .rows")) {
      child.addEventListener("pointerleave", () => player.set({ hovered: -1 }));
    }
    player.subscribe(["hovered"], ({ hovered }) => this.classList.toggle("pointing", hovered >= 0));
    bindKeyboard(player, this);
  }

  disconnectedCallback() {
    this.#controller.abort();
  }
}

customElements.define("race-replay", ReplayElement);

/** Mount a replay of the JSON `payload`, and return the race's id. */
export function openReplay(payload) {
  const element = Object.assign(new ReplayElement(), { race: new RaceData(JSON.parse(payload)) });
  document.getElementById("replay-stage")?.replaceChildren(element);
  return element.race.id;
}

/** Store waterfalls from the server, unless another race has been opened since the request. */
export function addWaterfalls({ race, runners }) {
  const player = document.querySelector("race-replay")?.player;
  if (player?.race.id === race) player.set({ waterfalls: { ...player.state.waterfalls, ...runners } });
}
