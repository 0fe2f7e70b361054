import numpy as np
import pytest
from scipy import sparse

from horace.core.jockeys import mixed_effects
from horace.core.jockeys.mixed_effects import RandomEffect, build_indicator_matrix, fit_mixed_effects


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(1)
    race = np.repeat(np.arange(120), rng.integers(5, 12, 120))
    horse, jockey = rng.permutation(len(race)) % 250, rng.integers(12, size=len(race))
    response = rng.normal(0, 9, 120)[race] + rng.normal(0, 2, 250)[horse] + rng.normal(0, 1.5, 12)[jockey]
    return (
        response + rng.normal(size=len(race)),
        race,
        build_indicator_matrix(horse),
        build_indicator_matrix(jockey),
    )


@pytest.mark.parametrize("coupled_level_count", [12, 8])
def test_fit_agrees_with_a_dense_ridge_that_has_a_fixed_effect_for_each_race(
    problem, monkeypatch, coupled_level_count
):
    monkeypatch.setattr(mixed_effects, "MAX_COUPLED_LEVELS", coupled_level_count)
    response, race, horses, jockeys = problem
    fitted = fit_mixed_effects(
        response, race, {"horse": RandomEffect(horses, 2), "jockey": RandomEffect(jockeys, 1.5)}, 1
    )
    design = sparse.hstack([jockeys, horses, build_indicator_matrix(race)]).toarray()
    inverse = np.linalg.inv(design.T @ design + np.diag(np.repeat([1 / 1.5**2, 1 / 2**2, 0], [12, 250, 120])))
    assert fitted.values["jockey"] == pytest.approx((inverse @ design.T @ response)[:12], abs=1e-3)
    gaps = np.eye(12)[1:] - np.eye(12)[0]
    exact = fitted.noise_sd * np.sqrt(np.diag(gaps @ inverse[:12, :12] @ gaps.T))
    assert np.sqrt(np.diag(gaps @ fitted.covariance.compute_block(np.arange(12)) @ gaps.T)) == pytest.approx(
        exact, rel=0.1
    )


def test_variances_are_estimated_despite_a_wrong_prior(problem):
    response, race, horses, jockeys = problem
    groups = {"horse": RandomEffect(horses, 4, estimate_sd=True), "jockey": RandomEffect(jockeys, 1.5)}
    fitted = fit_mixed_effects(response, race, groups, 2)
    assert fitted.effect_sds == pytest.approx({"horse": 2, "jockey": 1.5}, rel=0.15)
    assert fitted.noise_sd == pytest.approx(1, rel=0.15)
