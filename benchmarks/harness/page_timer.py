"""Times what a page does after an input: the wall time, and the CPU time of the browser and the server."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from playwright.sync_api import Browser

IDLE_MS = 100  # with no request and no DOM mutation for this long, the page has settled
DEBOUNCED_IDLE_MS = 400  # longer than any text input's debounce
MAX_IDLE_SERVER_CPU_MS = 20  # in one second

# `startTiming` resolves to the milliseconds from the next input event to two paints: the first after the
# first response, or after the input if there is no request, and the last one.
_INIT_SCRIPT = """
const isLoading = () => document.querySelector("._dash-loading-callback") || !document.querySelector("h1") ||
  [...document.getElementsByClassName("chart")]
    .some((chart) => !chart.querySelector(".main-svg") && chart.checkVisibility());
window.startTiming = (idleMs, started) => new Promise((resolve) => {
  const paints = [];
  let timer;
  const observer = new MutationObserver(() => {
    const changed = performance.now();
    requestAnimationFrame(() => setTimeout(() => paints.push([changed, performance.now() - started])));
    restartTimer();
  });
  const getRequests = () => performance.getEntriesByType("resource");
  function resolveTimings() {
    if (isLoading()) return restartTimer();
    observer.disconnect();
    const fetches = getRequests().filter(({ initiatorType }) => initiatorType === "fetch");
    const answered = fetches.length ? Math.min(...fetches.map(({ responseEnd }) => responseEnd)) : started;
    const after = paints.filter(([changed]) => changed >= answered).map(([, painted]) => painted);
    const bytes = getRequests().reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
    const unpainted = answered - started; // as with a download
    resolve([after[0] ?? unpainted, after.at(-1) ?? unpainted, getRequests().length, bytes / 1000]);
  }
  function restartTimer() {
    clearTimeout(timer);
    timer = setTimeout(resolveTimings, getRequests().length ? IDLE_MS : idleMs);
  }
  function observePage() {
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    restartTimer();
  }
  if (started !== undefined) return observePage();
  const listeners = new AbortController();
  for (const type of ["keydown", "click", "input"]) {
    addEventListener(type, () => {
      listeners.abort();
      started = performance.now();
      performance.clearResourceTimings();
      observePage();
    }, { capture: true, signal: listeners.signal });
  }
});
window.timings = startTiming(IDLE_MS, 0);
""".replace("IDLE_MS", str(IDLE_MS))
_NAVIGATION_SCRIPT = """([url, idleMs]) => {
  performance.clearResourceTimings();
  const timings = startTiming(idleMs, performance.now());
  horace.navigate(url);
  return timings;
}"""


class Timing(NamedTuple):
    """Other load on the machine affects the CPU times far less than `shown_ms` and `drawn_ms`."""

    shown_ms: float
    drawn_ms: float
    request_count: float
    kilobytes: float
    browser_cpu_ms: float  # of the main thread
    server_cpu_ms: float


TIMING_HEADER = f"{'':44}  shown  drawn requests    KB  browser CPU  server CPU (ms)"


def compute_median_timing(timings: Iterable[Timing]) -> Timing:
    return Timing(*map(median, zip(*timings, strict=True)))


def format_timing(name: str, timing: Timing) -> str:
    values = (f"{value:{width}.0f}" for value, width in zip(timing, (7, 7, 9, 6, 13, 12), strict=True))
    return f"{name[:44]:44}{''.join(values)}"


def is_web_server(process: psutil.Process) -> bool:
    try:
        return "gunicorn" in process.cmdline()
    except psutil.NoSuchProcess:  # such as the renderer of a closed page
        return False


class PageTimer:
    """A page with an empty browser cache, on the server that `open_browser_session` started."""

    def __init__(self, browser: Browser, base_url: str) -> None:
        self.page = browser.new_page(viewport={"width": 1366, "height": 768}, base_url=base_url)
        self.page.add_init_script(f"(() => {{{_INIT_SCRIPT}}})()")
        self._session = self.page.context.new_cdp_session(self.page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})
        children = psutil.Process().children(recursive=True)
        self._server_pids = [child.pid for child in children if is_web_server(child)]

    def get_browser_cpu_ms(self) -> float:
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return next(1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def get_server_cpu_ms(self) -> float:
        """Linux only. `schedstat` is in nanoseconds, whereas psutil's times step by 10 ms."""
        paths = (path for pid in self._server_pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in paths) / 1e6

    def time_first_visit(self, url: str) -> Timing:
        def visit_page() -> list[float]:
            self.page.goto(url, wait_until="commit")
            return self.page.evaluate("window.timings")

        return self._add_cpu_times(visit_page)

    def load_libraries(self) -> None:
        """Open the home page, and wait until Plotly is preloaded and the server has warmed its caches."""
        self.time_first_visit("/")
        self.page.wait_for_function("window.Plotly", timeout=120_000)
        busy_ms = math.inf
        while busy_ms > MAX_IDLE_SERVER_CPU_MS:
            initial_ms = self.get_server_cpu_ms()
            self.page.wait_for_timeout(1000)
            busy_ms = self.get_server_cpu_ms() - initial_ms

    def time_navigation(self, url: str) -> Timing:
        return self._add_cpu_times(lambda: self.page.evaluate(_NAVIGATION_SCRIPT, [url, IDLE_MS]))

    def time_input(self, send_input: Callable[[], object], is_debounced: bool = False) -> Timing:
        def run_input() -> list[float]:
            send_input()
            return self.page.evaluate("window.timings")

        idle_ms = DEBOUNCED_IDLE_MS if is_debounced else IDLE_MS
        self.page.evaluate("(idleMs) => { window.timings = startTiming(idleMs) }", idle_ms)
        return self._add_cpu_times(run_input)

    def _add_cpu_times(self, run_action: Callable[[], list[float]]) -> Timing:
        browser_ms, server_ms = self.get_browser_cpu_ms(), self.get_server_cpu_ms()
        return Timing(
            *run_action(), self.get_browser_cpu_ms() - browser_ms, self.get_server_cpu_ms() - server_ms
        )
