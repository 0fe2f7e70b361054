import json

import pandas as pd
from playwright.sync_api import expect

from horace.dashboard.components.grid import GridColumn, build_grid
from horace.dashboard.routing.markup import compact_layout

ROW_COUNT = 300


def test_a_long_grid_scrolls_sorts_searches_and_downloads_every_row(open_page, tmp_path):
    names = [f"José {index}" for index in range(ROW_COUNT)]
    table = pd.DataFrame({"name": names, "wins": [None, *range(1, ROW_COUNT)]})
    columns = [GridColumn("name", "Name"), GridColumn("wins", "Wins", tooltip="Higher is better.")]
    layout = json.dumps(compact_layout(build_grid("long", table, columns)))
    page = open_page(tmp_path)
    page.evaluate("(layout) => dash_clientside.set_props('page', { children: JSON.parse(layout) })", layout)
    first_name, last_name = (
        page.locator(f"[data-row='{index}'] > :first-child") for index in (0, ROW_COUNT - 1)
    )
    expect(first_name).to_have_text("José 0")
    expect(last_name).to_have_count(0)

    wins_header = page.get_by_role("columnheader", name="Wins")
    wins_header.click()
    expect(page.get_by_role("tooltip")).to_have_text("Higher is better.")
    expect(first_name).to_have_text("José 1")
    wins_header.press("Enter")
    expect(first_name).to_have_text("José 299")
    page.get_by_role("grid").evaluate("(grid) => grid.scrollTo(0, grid.scrollHeight)")
    expect(last_name).to_have_text("José 0")  # a null sorts last in both directions
    expect(last_name).to_be_in_viewport()

    page.get_by_label("Search this table").fill("JOSE 123")
    expect(page.locator("#long-range")).to_have_text("1 of 300 rows")
    expect(first_name).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path()), table)
