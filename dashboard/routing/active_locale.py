"""The locale of the circuit that is being rendered, which the formatters read."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from horace.core.queries.locales import Locale, load_locale
from horace.dashboard.routing.page_context import PageContext

_DEFAULT_LOCALE = Locale()
_ACTIVE_LOCALE = ContextVar("active_locale", default=_DEFAULT_LOCALE)


def get_locale() -> Locale:
    return _ACTIVE_LOCALE.get()


def activate_locale(locale: Locale) -> AbstractContextManager[object]:
    """Make `locale` the active one until the returned context manager exits."""
    return _ACTIVE_LOCALE.set(locale)


def activate_circuit_locale(context: PageContext) -> AbstractContextManager[object]:
    return activate_locale(load_locale(context.repository, context.circuit))
