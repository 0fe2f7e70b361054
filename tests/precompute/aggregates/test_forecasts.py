from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast import refit_schedule, training
from horace.core.forecast.constants import GROUP_LABELS, PACE_MAP_COLUMNS
from horace.core.forecast.features import matrix
from horace.core.forecast.features.catalogue import FORECAST_FEATURES, ForecastFeature
from horace.core.queries.forecasts import export_forecasts
from horace.core.snapshot import Cache, SnapshotBuilder, datasets
from horace.precompute.aggregates import forecast_inputs
from horace.precompute.aggregates.forecasts import refresh_forecasts
from tests.core.forecast.synthetic_history import (
    CIRCUIT,
    simulate_history,
    store_history,
    truncate_before_results,
)

RIDES = simulate_history(days=18)
DAYS = RIDES["date"].unique()
CARD_RACE_ID = f"LEA-{DAYS[-1]}-9"


@pytest.fixture(scope="module")
def run_job(tmp_path_factory):
    """`run_job(rides, base=builder)` refreshes the forecasts of an empty snapshot, or of a copy of `base`."""
    cache = Cache(tmp_path_factory.mktemp("forecasts"))

    def refresh_snapshot(rides, base=None, retrain=False, tune=False, since=""):
        builder = SnapshotBuilder(cache, 0, dict(base.blobs) if base else {}, None)
        store_history(builder, rides)
        refresh_forecasts(builder, CIRCUIT, retrain, tune, since)
        return builder

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(training.STRENGTH_PARAMS, "iterations", 30)
        patch.setitem(training.PROFIT_PARAMS, "iterations", 5)
        yield refresh_snapshot


@pytest.fixture(scope="module")
def full_history(run_job):
    return run_job(RIDES)


@pytest.fixture(scope="module")
def last_card(run_job):
    return run_job(truncate_before_results(DAYS[-1], RIDES))


def load_descriptions(snapshot):
    return datasets.FORECAST_MODEL_METADATA.read_json(snapshot, CIRCUIT)


def assert_same_forecasts(actual, expected):
    """Every table and model is identical, though the tables may be chunked differently."""
    for dataset in (datasets.FORECAST_RUNNERS, datasets.FORECAST_RACES, datasets.FORECAST_HISTORY):
        tables = (dataset.read_table(snapshot, CIRCUIT) for snapshot in (actual, expected))
        pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert load_descriptions(actual) == load_descriptions(expected)


def load_runners(builder, date=""):
    table = datasets.FORECAST_RUNNERS.read_table(builder, CIRCUIT)
    return table[table["race_id"].str.contains(date)].reset_index(drop=True)


def test_every_race_after_the_first_sixty_is_forecast_by_an_earlier_model(full_history):
    table = export_forecasts(full_history, CIRCUIT).merge(RIDES, on=RIDE_KEY)
    assert set(table["race_id"]) == set(RIDES.loc[RIDES["date"] > DAYS[5], "race_id"])
    assert set(table["trained_to"]) == {DAYS[5], DAYS[14]}
    assert (table["trained_to"] < table["date"]).all()
    np.testing.assert_allclose(table.groupby("race_id")["win_probability"].sum(), 1)
    np.testing.assert_allclose(table["expected_value"], table["win_probability"] * (table["odds"] + 1))
    np.testing.assert_allclose(table["win_probability"] * (table["fair_odds"] + 1), 1)


def test_forecasts_recover_the_true_ability(full_history):
    scores = datasets.FORECAST_RACES.read_table(full_history, CIRCUIT)
    assert scores["log_loss/strength"].mean() < np.log(8) - 0.3


def test_group_effects_sum_to_the_centered_log_probability(full_history):
    table = load_runners(full_history)
    log_probability = np.log(table["win_probability"])
    centered = log_probability - log_probability.groupby(table["race_id"]).transform("mean")
    np.testing.assert_allclose(table.filter(like="effect_").sum(axis=1), centered, atol=1e-5)


@pytest.mark.parametrize("day", [6, 14, 15], ids=["the first", "a model's last", "a new model's first"])
def test_removing_a_days_results_and_all_after_it_changes_none_of_its_forecasts(run_job, full_history, day):
    morning = run_job(truncate_before_results(DAYS[day], RIDES))
    assert len(load_runners(morning, DAYS[day])) == 80
    pd.testing.assert_frame_equal(
        load_runners(morning, DAYS[day]), load_runners(full_history, DAYS[day]), check_exact=True
    )


def test_a_nightly_load_uses_the_stored_model_and_equals_a_single_load(
    run_job, full_history, last_card, monkeypatch
):
    monkeypatch.delattr(training, "fit_forecast_model")
    evening = run_job(RIDES[RIDES["date"] < DAYS[-1]], base=last_card, since=DAYS[-1])
    assert load_runners(evening, DAYS[-1]).empty
    assert_same_forecasts(run_job(RIDES, base=evening, since=DAYS[-1]), full_history)


def test_a_card_is_forecast_again_only_until_it_has_a_result(run_job, full_history, last_card):
    substituted = RIDES.assign(
        horse=RIDES["horse"].mask(RIDES.index >= len(RIDES) - 4, "New " + RIDES["horse"])
    )
    card = run_job(truncate_before_results(DAYS[-1], substituted), base=last_card)
    assert not load_runners(card)["strength"].equals(load_runners(full_history)["strength"])
    new_jockeys = RIDES.assign(jockey=RIDES["jockey"].mask(RIDES["date"] == DAYS[-1], "Jockey 0"))
    assert load_runners(run_job(new_jockeys, base=full_history)).equals(load_runners(full_history))
    # A frozen forecast does not describe a replacement horse, so its race is forecast like a new one.
    assert load_runners(run_job(substituted, base=full_history)).equals(load_runners(card))


@pytest.mark.parametrize("result", [{"finish": 2.0}, {"finished": False}], ids=["the second", "a faller"])
def test_the_first_result_freezes_a_forecast_even_without_a_winner(run_job, last_card, result):
    rides = truncate_before_results(DAYS[-1], RIDES)
    rides.loc[rides["date"] == DAYS[-1], "jockey"] = "Jockey 0"
    rides.loc[rides.index[-1], list(result)] = list(result.values())
    after = run_job(rides, base=last_card)
    for number, is_frozen in ((10, True), (9, False)):
        race_id = f"LEA-{DAYS[-1]}-{number}"
        assert load_runners(after, race_id).equals(load_runners(last_card, race_id)) == is_frozen


def test_a_scratching_loaded_with_the_result_redistributes_its_probability(run_job, last_card):
    race_id = f"LEA-{DAYS[-1]}-9"
    scratched = RIDES[(RIDES["race_id"] == race_id) & (RIDES["finish"] == 8)]
    before = load_runners(last_card, race_id).set_index("program_number")["win_probability"]
    rest = before.drop(scratched["program_number"])
    after = load_runners(run_job(RIDES.drop(scratched.index), base=last_card), race_id)
    np.testing.assert_allclose(after["win_probability"], rest / rest.sum())


def test_a_pace_map_is_exported_for_the_field_that_ran(run_job, last_card):
    scratched = RIDES[(RIDES["race_id"] == CARD_RACE_ID) & (RIDES["finish"] == 8)]
    table = export_forecasts(run_job(RIDES.drop(scratched.index), base=last_card), CIRCUIT)
    assert table[PACE_MAP_COLUMNS].notna().all(axis=None)
    np.testing.assert_allclose(table.groupby("race_id")["lead_probability"].sum(), 1, atol=1e-6)


def test_forecasts_stored_without_a_pace_map_gain_one_in_the_next_job(run_job, full_history):
    old = SnapshotBuilder.from_snapshot(full_history)
    for year in datasets.FORECAST_RUNNERS.list_values(old, CIRCUIT):
        rows = datasets.FORECAST_RUNNERS.read_table(old, CIRCUIT, year).drop(columns=PACE_MAP_COLUMNS)
        datasets.FORECAST_RUNNERS.write_table(old, CIRCUIT, year, rows=rows)
    assert export_forecasts(old, CIRCUIT)[PACE_MAP_COLUMNS].isna().all(axis=None)
    assert run_job(RIDES, base=old).blobs == full_history.blobs


def load_probabilities(snapshot):
    return load_runners(snapshot, CARD_RACE_ID).set_index("program_number")["win_probability"]


def build_card(*scratched):
    """The history on the last morning, without the program numbers `scratched` of CARD_RACE_ID."""
    rides = truncate_before_results(DAYS[-1], RIDES)
    is_in_race = rides["race_id"] == CARD_RACE_ID
    rides.loc[is_in_race, "runners"] -= len(scratched)
    return rides[~(is_in_race & rides["program_number"].isin(scratched))]


def test_scratchings_before_any_result_redistribute_the_probability_in_proportion(run_job, last_card):
    snapshot = last_card
    for scratched in (["3"], ["3"], ["3", "5"]):
        rides = build_card(*scratched)
        rides.loc[rides["date"] == DAYS[-1], "odds"] /= 1 + len(scratched)
        snapshot = run_job(rides, base=snapshot, since=DAYS[-1])
        remaining = load_probabilities(last_card).drop(scratched)
        pd.testing.assert_series_equal(load_probabilities(snapshot), remaining / remaining.sum())


@pytest.fixture(scope="module")
def scratched(run_job, last_card):
    return run_job(build_card("3", "5"), base=last_card)


@pytest.mark.parametrize("change", ["jockey", "earlier result", "reinstatement", "retrain"])
def test_any_other_change_forecasts_a_card_with_scratchings_again(run_job, scratched, change):
    rides = build_card("3") if change == "reinstatement" else build_card("3", "5")
    if change == "jockey":
        rides.loc[rides["race_id"].eq(CARD_RACE_ID).idxmax(), "jockey"] = "Visitor"
    elif change == "earlier result":
        rides.loc[rides["date"].eq(DAYS[-2]).idxmax(), "beaten_m"] += 1
    actual = load_probabilities(run_job(rides, base=scratched, retrain=change == "retrain", since=DAYS[-2]))
    no_forecast = SnapshotBuilder.from_snapshot(scratched)
    datasets.FORECAST_RUNNERS.remove_partitions(no_forecast, CIRCUIT, DAYS[-1][:4])
    pd.testing.assert_series_equal(actual, load_probabilities(run_job(rides, base=no_forecast)))
    assert not actual.equals(load_probabilities(scratched))


@pytest.fixture
def add_feature(monkeypatch):
    """A context in which the feature matrix has a new first column, `noise`, in a new group."""

    def compute_noise(runs, history):
        yield "noise", np.random.default_rng(0).normal(size=len(runs))

    @contextmanager
    def patch_features():
        with monkeypatch.context() as patch:
            patch.setattr(matrix, "FEATURE_FAMILIES", [compute_noise, *matrix.FEATURE_FAMILIES])
            patch.setitem(FORECAST_FEATURES, "noise", ForecastFeature("new", "Noise"))
            patch.setitem(GROUP_LABELS, "new", "New")
            yield

    return patch_features


def test_adding_a_feature_neither_retrains_a_stored_model_nor_changes_its_predictions(
    run_job, last_card, add_feature, monkeypatch
):
    monkeypatch.delattr(training, "fit_forecast_model")
    with add_feature():
        snapshot = run_job(build_card(), base=last_card, since=DAYS[-1])
    actual, expected = load_runners(snapshot, DAYS[-1]), load_runners(last_card, DAYS[-1])
    pd.testing.assert_frame_equal(actual[expected.columns], expected, check_exact=True)
    assert (actual["effect_new"] == 0).all()


def test_a_later_model_uses_an_added_feature_and_its_removal_retrains(run_job, add_feature):
    rides = RIDES[RIDES["date"] <= DAYS[14]]
    snapshot = run_job(RIDES[RIDES["date"] <= DAYS[13]])
    with add_feature():
        snapshot = run_job(rides, base=snapshot)
    assert ["noise" in model["inputs"] for model in load_descriptions(snapshot).values()] == [False, True]
    snapshot = run_job(rides, base=snapshot)
    assert ["noise" in model["inputs"] for model in load_descriptions(snapshot).values()] == [False, False]


def test_nightly_loads_retrain_when_due_and_equal_a_single_load(run_job, full_history):
    builder = run_job(RIDES[RIDES["date"] <= DAYS[13]])
    assert list(load_descriptions(builder)) == [DAYS[5]]
    for day in DAYS[14:]:
        builder = run_job(RIDES[RIDES["date"] <= day], base=builder, since=day)
    assert list(load_descriptions(builder)) == [DAYS[5], DAYS[14]]
    assert_same_forecasts(builder, full_history)


def test_batches_give_the_same_forecasts_as_one(run_job, full_history, monkeypatch):
    monkeypatch.setattr(forecast_inputs, "BATCH_RUN_COUNT", 500)
    assert_same_forecasts(run_job(RIDES), full_history)


def test_a_job_with_no_change_since_its_date_stores_nothing(run_job, full_history):
    assert run_job(RIDES, base=full_history, since=DAYS[3]).blobs == full_history.blobs


def test_a_model_is_trained_on_the_latest_runs_only(run_job, monkeypatch):
    monkeypatch.setattr(refit_schedule, "MAX_TRAINING_RUNS", 400)
    evening = run_job(RIDES[RIDES["date"] <= DAYS[13]])
    rides = RIDES[RIDES["date"] <= DAYS[15]]
    expected = run_job(rides)
    periods, fit_model = [], training.fit_forecast_model

    def record_period(features, runs, params):
        periods.append((runs["date"].min(), runs["date"].max()))
        return fit_model(features, runs, params)

    monkeypatch.setattr(training, "fit_forecast_model", record_period)
    assert_same_forecasts(run_job(rides, base=evening, since=DAYS[14]), expected)
    assert periods == [(DAYS[10], DAYS[14])]


def test_retraining_rewrites_only_the_forecasts_of_races_without_results(run_job, last_card):
    retrained = run_job(truncate_before_results(DAYS[-1], RIDES[RIDES["date"] > DAYS[0]]), last_card, True)
    before, after = (load_runners(builder) for builder in (last_card, retrained))
    is_card = before["race_id"].str.contains(DAYS[-1])
    columns = [*RIDE_KEY, "win_probability", "trained_to"]
    pd.testing.assert_frame_equal(after.loc[~is_card, columns], before.loc[~is_card, columns])
    assert set(after.loc[is_card, "trained_to"]) == {DAYS[15]}
    assert set(after["trained_to"]) <= set(load_descriptions(retrained))


def test_tuning_stores_the_model_with_its_chosen_settings(run_job, monkeypatch):
    untrained_params, effective_params = (
        {"iterations": 1, "learning_rate": 0.001},
        {"iterations": 15, "learning_rate": 0.2, "depth": 2},
    )
    monkeypatch.setattr(training, "CANDIDATE_PARAMS", [untrained_params, effective_params])
    tuned = run_job(RIDES[RIDES["date"] <= DAYS[6]], tune=True)
    assert load_descriptions(tuned)[DAYS[5]]["settings"] == effective_params


def test_loading_the_horses_names_retrains(run_job, full_history):
    nameless = run_job(RIDES.assign(horse=pd.array([None] * len(RIDES), dtype="str")))
    assert not load_runners(nameless)["effect_recent"].any()
    assert run_job(RIDES, base=nameless).blobs == full_history.blobs


def test_bare_results_give_probabilities_and_no_expected_values(run_job):
    prices = ["odds", "market_probability", "place_return"]
    running = ["finish_seconds", "beaten_m", "early_position", "late_speed", "ground_lost_m", "draw"]
    table = load_runners(
        run_job(RIDES[RIDES["date"] <= DAYS[7]].assign(**dict.fromkeys(prices + running, np.nan)))
    )
    assert table["win_probability"].between(0, 1).sum() == 160
    assert table[["expected_value", "blended_probability", "profit"]].isna().all(axis=None)


@pytest.mark.parametrize(
    "rides",
    [RIDES.head(0), RIDES.head(8), RIDES.head(480), RIDES.assign(win_share=np.nan)],
    ids=["no starts", "one race", "no later card", "no results"],
)
def test_too_little_history_leaves_no_forecast(run_job, full_history, rides):
    table = export_forecasts(run_job(rides, base=full_history), CIRCUIT)
    assert table.empty
    assert "win_probability" in table
