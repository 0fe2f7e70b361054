"""Pre-race forecasts. Only `training` and `walk_forward` import CatBoost."""
