// One tooltip for every element with `data-tooltip`, displayed on hover, focus or touch.
import { createElement } from "../replay/dom.js";

const MARGIN_PX = 6;
const tooltip = createElement(".term-tooltip", { id: "term-tooltip", role: "tooltip" });
let anchor = null;

function showTooltip(element) {
  if (element === anchor) return;
  anchor?.removeAttribute("aria-describedby");
  anchor = element;
  if (!anchor) return tooltip.remove();
  anchor.setAttribute("aria-describedby", tooltip.id);
  tooltip.textContent = anchor.dataset.tooltip;
  document.body.append(tooltip);
  const { left, top, bottom, width } = anchor.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = tooltip;
  const maxLeft = document.documentElement.clientWidth - offsetWidth - MARGIN_PX;
  const x = Math.max(MARGIN_PX, Math.min(left + (width - offsetWidth) / 2, maxLeft));
  const y = top > offsetHeight + MARGIN_PX ? top - offsetHeight - MARGIN_PX : bottom + MARGIN_PX;
  tooltip.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

for (const eventType of ["pointerover", "focusin"]) {
  document.addEventListener(eventType, ({ target }) => showTooltip(target.closest("[data-tooltip]")));
}
for (const eventType of ["scroll", "focusout"]) {
  document.addEventListener(eventType, () => showTooltip(null), { capture: true });
}
document.addEventListener("keydown", ({ key }) => key === "Escape" && showTooltip(null));
