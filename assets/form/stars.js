// The buttons that star horses.
import { navigate } from "../shell/url_state.js";
import { loadItems, saveItems } from "./notebook_storage.js";
import { renderOnChange } from "./notebook_view.js";

export const isStarred = (circuit, horse) => loadItems("stars", circuit).includes(horse);

export function setStarred(circuit, horse, starred) {
  const horses = new Set(loadItems("stars", circuit));
  if (starred) horses.add(horse);
  else horses.delete(horse);
  saveItems("stars", circuit, [...horses]);
}

function starAllHorses({ circuit, starAll }) {
  saveItems("stars", circuit, [...new Set([...loadItems("stars", circuit), ...JSON.parse(starAll)])]);
  navigate(`/stars?${new URLSearchParams({ circuit })}`);
}

document.addEventListener("click", ({ target }) => {
  const { circuit, star } = target.dataset;
  if (target.matches("[data-star]")) setStarred(circuit, star, !isStarred(circuit, star));
  if (target.matches("[data-star-all]")) starAllHorses(target.dataset);
});
renderOnChange("star", (button) => {
  button.ariaPressed = isStarred(button.dataset.circuit, button.dataset.star);
});
