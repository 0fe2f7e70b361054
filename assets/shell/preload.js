// The first page needs neither the replay's modules nor Plotly, so they are loaded when it is idle.
import { loadPlotly } from "../components/chart.js";

const IDLE_MS = 1200;
let timer;

export const importReplay = () => import("../replay/replay_element.js");

function preloadLibraries() {
  if (!document.querySelector("h1") || document.querySelector("[data-dash-is-loading]")) return;
  importReplay();
  if (!document.querySelector("race-replay")) loadPlotly(); // its initialisation would drop animation frames
}

function restartTimer() {
  clearTimeout(timer);
  timer = setTimeout(preloadLibraries, IDLE_MS);
}

new MutationObserver(restartTimer).observe(document.body, { childList: true, subtree: true });
for (const eventType of ["keydown", "pointerdown", "wheel"]) {
  window.addEventListener(eventType, restartTimer, { passive: true });
}
