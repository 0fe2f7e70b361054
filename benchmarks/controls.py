"""The response time of every control on every page: python -m benchmarks.controls CACHE [KIND...]

Each control is used twice, with values that the server has not cached. A text input's time includes its
debounce. The last line lists the callbacks that no control triggered, as on a page that is empty for CACHE.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Locator, Page

from benchmarks.harness.browser_session import open_browser_session
from benchmarks.harness.page_timer import (
    TIMING_HEADER,
    PageTimer,
    Timing,
    compute_median_timing,
    format_timing,
)
from benchmarks.page_urls import list_page_urls
from horace.core.snapshot import Cache

TARGET_MS, LIMIT_MS = 100, 250
REPEAT_COUNT = 2
MAX_CONTROLS_OF_A_TYPE = 3  # where each runner has one
CONTROL_SELECTOR = ", ".join(
    f"#page .mantine-{kind}[id]:not([disabled])"
    for kind in (
        *("Select-input", "MultiSelect-inputField", "TextInput-input", "NumberInput-input"),
        *("Slider-root", "SegmentedControl-root", "Checkbox-input", "DateInput-input"),
    )
)
CLICK_SELECTORS = {
    "sort": "#page [role=columnheader]",
    "next page": ".grid-toolbar button:text-is('2')",
    "form lines": "button:text-is('Form lines')",
    "a download": "#race-chart-download",
    "a runner": "button.runner",
    "a feature": "#explain-body a[href*='feature=']",
}


class Action(NamedTuple):
    name: str
    send_input: Callable[[], object]
    is_debounced: bool = False


def prepare_click(element: Locator) -> Callable[[], None]:
    """Move the mouse to `element`, so that only the click is timed."""
    element.hover()
    return lambda: (element.page.mouse.down(), element.page.mouse.up())


def prepare_typing(element: Locator, text: str) -> Callable[[], None]:
    element.select_text()
    return partial(element.page.keyboard.insert_text, text)


def prepare_action(page: Page, element_id: str, attempt: int) -> Action | None:
    """Focus or open the control, and return the action to time, or None if it has no other option."""
    control = page.locator(f"[id='{element_id}']")
    kind = control.get_attribute("class") or ""
    if element_id == "horse-others":
        return Action(element_id, prepare_typing(control, "ab"[attempt]), True)
    if "NumberInput" in kind or "TextInput" in kind:
        return Action(element_id, prepare_typing(control, str(5 + attempt)), True)
    if "Slider" in kind:
        control.get_by_role("slider").focus()
        return Action(element_id, partial(page.keyboard.press, "ArrowRight"))
    if "Select" in kind or "DateInput" in kind:
        page.keyboard.press("Escape")
        control.blur()
        control.click()
        page.locator(".mantine-Popover-dropdown:visible").last.wait_for()
        options = page.locator(
            "[role=option]:not([aria-selected=true], [data-checked]), "
            ".mantine-DateInput-day:not([disabled], [data-selected])"
        ).filter(visible=True)
        if not options.count():
            return page.keyboard.press("Escape")
        return Action(element_id, prepare_click(options.nth(-attempt)))
    target = control if "Checkbox" in kind else control.locator("label:not([data-active])").first
    return Action(element_id, prepare_click(target))


def list_new_control_ids(page: Page, visited_ids: set[str]) -> list[str]:
    controls = page.locator(CONTROL_SELECTOR).filter(visible=True)
    ids_by_type = defaultdict(list)
    for element_id in controls.evaluate_all("(controls) => controls.map(({ id }) => id)"):
        if not element_id.startswith("mantine-"):
            ids_by_type[re.sub(r'"number":"[^"]*"', "", element_id)].append(element_id)
    element_ids = [element_id for ids in ids_by_type.values() for element_id in ids[:MAX_CONTROLS_OF_A_TYPE]]
    return [element_id for element_id in element_ids if element_id not in visited_ids]


def iter_control_actions(timer: PageTimer, visited_ids: set[str]) -> Iterator[Action]:
    """Yield actions for visible controls not in `visited_ids`, reopening the page after each control."""
    initial_url = timer.page.url
    for element_id in list_new_control_ids(timer.page, visited_ids):
        visited_ids.add(element_id)
        for attempt in range(REPEAT_COUNT):
            if action := prepare_action(timer.page, element_id, attempt):
                yield action
        timer.page.keyboard.press("Escape")
        timer.time_navigation(initial_url)


def iter_page_actions(timer: PageTimer) -> Iterator[Action]:
    page, initial_url, visited_ids = timer.page, timer.page.url, set()
    yield from iter_control_actions(timer, visited_ids)
    for tab in page.locator("#page [role=tab][aria-selected=false]").all_inner_texts():
        yield Action(f"tab {tab}", prepare_click(page.get_by_role("tab", name=tab, exact=True)))
        if "/forecast" not in initial_url:  # its other tab is a kind of page
            yield from iter_control_actions(timer, visited_ids)
    timer.time_navigation(initial_url)
    for name, selector in CLICK_SELECTORS.items():
        if (elements := page.locator(selector).filter(visible=True)).count():
            yield Action(name, prepare_click(elements.first))
    page.keyboard.press("Escape")
    if (elements := page.locator(".grid-toolbar input").filter(visible=True)).count():
        for text in ("a", "b"):
            yield Action("table search", prepare_typing(elements.first, text))
    if initial_url.endswith("/"):
        for text in ("a", "b"):
            yield Action("site search", prepare_typing(page.locator("#site-search input"), text), True)


def time_page(timer: PageTimer, url: str) -> dict[str, Timing]:
    timer.time_navigation(url)
    timings = defaultdict(list)
    for name, *arguments in iter_page_actions(timer):
        timings[name].append(timer.time_input(*arguments))
    # If a control made a request once, an attempt that made none changed nothing, and is not counted.
    return {
        name: compute_median_timing([timing for timing in values if timing.request_count] or values)
        for name, values in timings.items()
    }


def print_summary(label: str, times_ms: list[float]) -> None:
    print(
        f"{label}: median {median(times_ms):.0f} ms, worst {max(times_ms):.0f} ms, "
        f"{sum(value <= TARGET_MS for value in times_ms)} of {len(times_ms)} within {TARGET_MS} ms, "
        f"{sum(value > LIMIT_MS for value in times_ms)} over {LIMIT_MS} ms"
    )


def main(cache_directory: str, *kinds: str) -> None:
    pages = list_page_urls(Cache(Path(cache_directory)).load_latest())
    with open_browser_session(cache_directory) as (base_url, browser):
        timer, called_outputs, timings = PageTimer(browser, base_url), set(), []
        timer.page.on(
            "request",
            lambda request: request.post_data and called_outputs.add(request.post_data_json["output"]),
        )
        timer.load_libraries()
        print(TIMING_HEADER)
        for kind in kinds or pages:
            for name, timing in time_page(timer, pages[kind][-1]).items():
                timings.append(timing)
                print(format_timing(f"{kind}: {name}", timing), flush=True)
        print_summary("Shown", [timing.shown_ms for timing in timings])
        print_summary("Drawn", [timing.drawn_ms for timing in timings])
        print_summary("CPU", [timing.browser_cpu_ms + timing.server_cpu_ms for timing in timings])
        callbacks = timer.page.request.get(f"{base_url}/_dash-dependencies").json()
        uncalled_outputs = {
            callback["output"] for callback in callbacks if not callback["clientside_function"]
        } - called_outputs
        print("Not reached:", ", ".join(sorted(uncalled_outputs)) or "none")


if __name__ == "__main__":
    main(*sys.argv[1:])
