// The `Chart` component of dashboard/components/browser_components.py.
import { carryFilters, navigate } from "../shell/url_state.js";

const { createElement, useEffect, useRef } = window.React;
const PLOTLY_URL = "/_dash-component-suites/plotly/package_data/plotly.min.js";
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
let plotlyPromise;

export function loadPlotly() {
  return plotlyPromise ??= new Promise((onload, reject) => {
    function onerror() {
      plotlyPromise = undefined;
      reject(new Error(`${PLOTLY_URL} failed to load`));
    }
    document.head.append(
      Object.assign(document.createElement("script"), { src: PLOTLY_URL, onload, onerror }),
    );
  });
}

const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

function bindLinks(plot) {
  const getLink = ({ points: [point] }) => point?.data.meta?.links?.[point.pointNumber];
  plot.on("plotly_hover", (hover) => plot.classList.toggle("on-link", Boolean(getLink(hover))));
  plot.on("plotly_unhover", () => plot.classList.remove("on-link"));
  plot.on("plotly_click", (click) => getLink(click) && navigate(carryFilters(getLink(click))));
}

export function Chart({ figure, description, height }) {
  const plotRef = useRef();
  useEffect(() => {
    const plot = plotRef.current;
    let isCurrent = true;
    let drawnWidth;
    // Plotly is slow, so the rest of the update is painted first.
    async function drawFigure() {
      await waitForPaint();
      await loadPlotly();
      const width = plot.clientWidth;
      if (!isCurrent || !width || width === drawnWidth) return;
      drawnWidth = width;
      const isNew = !plot.on;
      window.Plotly.react(plot, figure.data, { ...figure.layout, width, height }, CONFIG);
      if (isNew) bindLinks(plot);
    }
    const observer = new ResizeObserver(drawFigure);
    observer.observe(plot);
    drawFigure();
    return () => {
      isCurrent = false;
      observer.disconnect();
    };
  }, [figure, height]);
  useEffect(() => {
    const plot = plotRef.current;
    return () => window.Plotly?.purge(plot);
  }, []);
  const plot = createElement("div", { ref: plotRef, style: { height } });
  return createElement("div", { className: "chart", role: "img", "aria-label": description }, plot);
}
