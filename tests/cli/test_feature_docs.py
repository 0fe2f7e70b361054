from pathlib import Path

from horace.cli.feature_docs import build_feature_docs
from horace.core.features import FEATURES

DOCS_PATH = Path(__file__).parents[2] / "docs" / "features.md"


def test_the_features_page_is_current():
    assert DOCS_PATH.read_text(encoding="utf-8") == build_feature_docs(), (
        f"Run python -m horace.cli.feature_docs {DOCS_PATH}"
    )


def test_every_feature_has_a_unique_label_and_a_one_line_description():
    assert len({feature.label for feature in FEATURES.values()}) == len(FEATURES)
    for feature in FEATURES.values():
        assert feature.description.endswith(".") and "\n" not in feature.description
