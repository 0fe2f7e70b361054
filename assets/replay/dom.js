// DOM builders. Strings are inserted as text nodes, never as HTML.

/** `createElement("button.quiet", { title }, "Go")`. Attributes that begin with "on" are listeners. */
export function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Set the text of `element`, with no DOM mutation if `text` is unchanged. */
export function setText(element, text) {
  const node = element.firstChild ?? element.appendChild(new Text());
  if (node.data !== text) node.data = text;
}

export function buildSaddleCloth({ number, cloth: [background, colour] }) {
  return createElement("span.cloth", { style: `background:${background};color:${colour}` }, number);
}

/** Build a row of toggle buttons bound to `player.state[key]`. */
export function buildButtonGroup(player, key, label, options) {
  const buttons = Object.entries(options).map(([value, { label, note }]) =>
    createElement("button", { value, title: note ?? "", onclick: () => player.set({ [key]: value }) }, label)
  );
  player.subscribe([key], (state) => {
    for (const button of buttons) button.ariaPressed = button.value === state[key];
  });
  return createElement(".choices", { role: "group", "aria-label": label }, buttons);
}

export function buildSelect(player, key, label, options, parseValue = String) {
  const onchange = ({ target }) => player.set({ [key]: parseValue(target.value) });
  const optionElements = options.map(([value, text]) => createElement("option", { value }, text));
  const select = createElement("select", { "aria-label": label, title: label, onchange }, optionElements);
  player.subscribe([key], (state) => (select.value = state[key]));
  return select;
}
