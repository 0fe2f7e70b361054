import pandas as pd
from playwright.sync_api import expect

from horace.core.api import read_table
from horace.core.snapshot import Cache


def test_sort_search_paging_and_download_cover_every_row(season_cache, open_page):
    rides = read_table(Cache(season_cache).load_latest(), "rides").dropna(subset="win_share")
    wins = rides.groupby("horse")["win_share"].sum()
    page = open_page(season_cache, "/jockeys?of=horses&min=1&rank=rivals_beaten")
    row_range, top_row = page.locator("#jockeys-grid-range"), page.locator("#jockeys-grid [data-row='0']")
    expect(row_range).to_have_text(f"1–20 of {len(wins)}")
    page.get_by_role("button", name="2", exact=True).click()
    expect(row_range).to_have_text(f"21–40 of {len(wins)}")

    wins_header = page.get_by_role("columnheader", name="Wins")
    wins_header.click()
    expect(row_range).to_have_text(f"1–20 of {len(wins)}")
    wins_header.click()
    expect(top_row.locator("[data-column$=' wins']")).to_have_text(f"{wins.max():g}")

    page.locator("#jockeys-rank").click()
    page.get_by_role("option", name="aEFP", exact=True).click()
    expect(wins_header).to_have_attribute("aria-sort", "none")
    expect(top_row.locator("[data-column$=' rank']")).to_have_text("1")

    page.get_by_label("Search this table").first.fill(wins.index[-1].upper())
    expect(top_row.get_by_role("link")).to_have_text(wins.index[-1])
    expect(row_range).to_contain_text("that match")
    with page.expect_download() as download:
        page.locator("#jockeys-grid-download").click()
    downloaded = pd.read_csv(download.value.path()).set_index("horse")
    assert downloaded["wins"].to_dict() == wins[rides.dropna(subset="aefp")["horse"].unique()].to_dict()
