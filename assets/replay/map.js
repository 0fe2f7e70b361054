// The map: one camera fills it and the other is an inset. Clicking the inset swaps them.
import { buildTrackView, createPackCamera } from "./camera.js";
import { createContext, findRunnerAt, observeLayout } from "./canvas.js";
import { buildCaptions } from "./captions.js";
import { drawCloseCourse, drawWholeCourse } from "./course.js";
import { createElement } from "./dom.js";
import { drawRunners } from "./runners.js";

const NARROW_PX = 600;

/** Return `[top, right, bottom, left]` in pixels that keep the track clear of the clock and the inset. */
function computePadding({ parentElement: map, clientWidth: width }) {
  const [inset, clock] = [map.querySelector(".inset"), map.querySelector(".clock")];
  if (width < NARROW_PX) return [inset.offsetHeight + 22, 10, 44, 10];
  return [56, inset.offsetWidth + 10, 44, clock.offsetWidth / 2];
}

/** Create a canvas that shows the pack camera while `isClose()`, and the whole track otherwise. */
function createViewport(player, isInset, isClose) {
  const { race } = player;
  const canvas = createElement("canvas");
  let draw = () => [];
  let discs = [];
  let layout;

  function configureCamera() {
    if (!layout) return;
    const [width, height, colours] = layout;
    const context = createContext(canvas, width, height, { alpha: false });
    const options = { close: isClose(), isInset };
    if (options.close) {
      const camera = createPackCamera(race, width, height, player.state.selected, isInset ? 0.2 : undefined);
      draw = () => {
        const view = camera(player.frame);
        drawCloseCourse(context, race, view, colours, isInset);
        return drawRunners(context, player, view, colours, options);
      };
    } else {
      const view = buildTrackView(race, width, height, isInset ? [3, 3, 3, 3] : computePadding(canvas));
      const background = createElement("canvas");
      drawWholeCourse(createContext(background, width, height), race, view, colours, isInset);
      draw = () => {
        context.drawImage(background, 0, 0, width, height);
        return drawRunners(context, player, view, colours, options);
      };
    }
    discs = draw();
  }

  observeLayout(canvas, player.signal, (...values) => {
    layout = values;
    configureCamera();
  });
  player.subscribe(["camera", "selected", "dataVersion"], configureCamera);
  player.subscribe(
    ["t", "hovered", "overlay", "openPaths"],
    () => (isClose() || !isInset) && (discs = draw()),
  );
  player.subscribe(["textTime"], () => !isClose() && isInset && draw());
  return { canvas, findRunner: (event) => findRunnerAt(discs, event, 20) };
}

export function swapCameras(player) {
  player.set({ camera: player.state.camera === "pack" ? "track" : "pack" });
}

export function buildMap(player) {
  const mainViewport = createViewport(player, false, () => player.state.camera === "pack");
  const inset = createViewport(player, true, () => player.state.camera !== "pack");
  Object.assign(mainViewport.canvas, { role: "img", ariaLabel: "The runners on the course" });
  mainViewport.canvas.addEventListener("click", (event) => {
    const runner = mainViewport.findRunner(event);
    if (runner >= 0) player.toggleRunner(runner);
  });
  mainViewport.canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse") player.set({ hovered: mainViewport.findRunner(event) });
  });
  const insetAttributes = {
    "aria-label": "Swap cameras",
    title: "Swap cameras (C)",
    onclick: () => swapCameras(player),
  };
  return createElement(
    ".replay-map",
    {},
    mainViewport.canvas,
    createElement("button.inset", insetAttributes, inset.canvas),
    buildCaptions(player),
  );
}
