"""The app factory."""

import re
from typing import Any

import dash_mantine_components as dmc
import pyarrow as pa
from dash import Dash, Input, Output, _dash_renderer, dcc, html

from horace.core.snapshot import Cache
from horace.dashboard import router
from horace.dashboard.components import site_search, theme
from horace.dashboard.components.elements import build_error_page
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import CONTEXT_STORE_ID
from horace.dashboard.server import export_api, health, security, snapshot_provider, static_assets

_INDEX_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>
<style>THEME</style>ASSETS{%css%}</head>
<body>{%app_entry%}<noscript>HORACE needs JavaScript.</noscript>{%config%}{%scripts%}RENDERER</body>
</html>"""
# Dash always links these. No page has a DataTable, and the polyfill replaces native methods with slower ones.
_UNUSED_SCRIPTS = re.compile(r'<script src="[^"]*/(polyfill@|dash_table/)[^"]*"></script>')


class _Dash(Dash):
    def interpolate_index(self, *args: Any, **parts: Any) -> str:
        return _UNUSED_SCRIPTS.sub("", super().interpolate_index(*args, **parts))


def create_app(cache: Cache) -> Dash:
    _dash_renderer._set_react_version("19.2.4")  # Mantine 3 requires React 19
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's default allocator retains freed memory
    app = _Dash(
        __name__,
        title="HORACE",
        update_title=None,
        assets_folder=str(static_assets.ASSETS_DIRECTORY),
        include_assets_files=False,
        index_string=_INDEX_TEMPLATE.replace("THEME", theme.build_stylesheet())
        .replace("ASSETS", static_assets.build_head_tags())
        .replace("RENDERER", static_assets.build_renderer_tag()),
        include_pages_meta=False,
        suppress_callback_exceptions=True,
        compress=True,
        enable_mcp=False,
    )
    app.server.config.update(COMPRESS_LEVEL=3, COMPRESS_BR_LEVEL=3)  # faster than the defaults
    app.server.url_map.merge_slashes = False  # a name may contain consecutive slashes
    app.layout = dmc.MantineProvider(
        [
            dcc.Store(id="address"),
            html.A("Skip to the page", href="#page", className="skip"),
            html.Header(id="top-bar"),
            html.Main(id="page", tabIndex=-1),
        ],
        theme=theme.MANTINE_THEME,
        defaultColorScheme="auto",
    )
    app.clientside_callback("() => horace.readLocation()", Output("address", "data"), Input("page", "id"))
    app.callback(Output("top-bar", "children"), Output("page", "children"), Input("address", "data"))(
        router.render_page
    )
    app.clientside_callback(
        "(_, context) => horace.mountSiteSearch(context)",
        Output("site-search", "hidden"),
        Input("site-search", "id"),
        Input(CONTEXT_STORE_ID, "data"),
    )
    registry = CallbackRegistry(app, build_error_page)
    for page in router.get_pages():
        if page.register_callbacks:
            page.register_callbacks(registry)
    static_assets.register_asset_routes(app)
    snapshot_provider.install_provider(app, cache)
    app.server.add_url_rule(health.HEALTH_PATH, "healthz", health.get_health)
    app.server.add_url_rule(export_api.EXPORT_RULE, "export", export_api.serve_export)
    app.server.add_url_rule(site_search.SUGGESTIONS_PATH, "search", site_search.serve_suggestions)
    security.install_security(app, public_paths={health.HEALTH_PATH})
    return app
