// Behaviour that every page shares: theme events, the document title and menus.

const root = document.documentElement;

/** Return the CSS variable `--name`. `window` receives "horace:theme" when the values change. */
export const getThemeValue = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

new MutationObserver(() => window.dispatchEvent(new Event("horace:theme"))).observe(root, {
  attributeFilter: ["data-mantine-color-scheme"],
});

const headings = document.getElementsByTagName("h1");
new MutationObserver(() => {
  const title = headings.length ? `${headings[0].textContent} · HORACE` : "HORACE";
  if (document.title !== title) document.title = title;
}).observe(document.body, { childList: true, characterData: true, subtree: true });

function closeMenus(openMenu) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu !== openMenu) menu.open = false;
  }
}

document.addEventListener("click", (event) => closeMenus(event.target.closest("summary")?.parentElement));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());
