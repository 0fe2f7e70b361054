"""In-race models. Pages may import `specs` and `folds`, which load neither CatBoost nor shap."""
