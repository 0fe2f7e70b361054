// On the explain page, a link to a feature opens its dependence plot in place, without redrawing the page.

document.addEventListener(
  "click",
  (event) => {
    const link = event.target.closest("#explain-body a[href*='feature=']");
    if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    const data = new URL(link.href).searchParams.get("feature");
    window.dash_clientside.set_props("explain-feature", { data });
  },
  { capture: true },
);
