// The entry point: installs every listener, exposes the functions that Python calls, and starts Dash.
import { Chart } from "./components/chart.js";
import { Grid, GridPage } from "./components/grid.js";
import { Markup } from "./components/markup.js";
import { listFollowedHorses } from "./form/notes.js";
import { loadSavedQueries, storeQueryControls } from "./form/saved_queries.js";
import { importReplay } from "./shell/preload.js";
import { trackCallbackResult } from "./shell/request_failure.js";
import { mountSiteSearch } from "./shell/site_search.js";
import { navigate, readLocation, storeChangedControls, storeFilters } from "./shell/url_state.js";
import "./explain.js";
import "./shell/app_shell.js";
import "./shell/print.js";
import "./shell/tooltip.js";

// Dash finds components through `window`, and so do clientside callbacks, which are classic scripts.
window.horace = {
  Chart,
  Grid,
  GridPage,
  Markup,
  importReplay,
  listFollowedHorses,
  loadSavedQueries,
  mountSiteSearch,
  navigate,
  readLocation,
  storeChangedControls,
  storeFilters,
  storeQueryControls,
};

// Modules are deferred. Starting the renderer here ensures that no callback runs before they have loaded.
new window.DashRenderer({ callback_resolved: trackCallbackResult });
