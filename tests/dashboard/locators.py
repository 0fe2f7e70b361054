"""Helpers for Playwright locators."""

import re

from playwright.sync_api import expect


def read_text(locator):
    """Return the text of `locator` once it has any. A grid renders empty cells until its rows have loaded."""
    expect(locator).to_have_text(re.compile(r"\S"))
    return locator.inner_text()
