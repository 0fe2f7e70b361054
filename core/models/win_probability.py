"""Live win and place probabilities: conditional logits whose weights vary with how much race is left.

A runner's score is the dot product of its signals and weights that are interpolated linearly between knots.
Win probabilities are the softmax of the field's scores. The weights at the start reproduce the odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.features.position import compute_gap_uncertainty_m
from horace.core.models.model_inputs import INPUT_NAMES, PLACE_DISCOUNT, get_input
from horace.core.models.training_data import TrainingSet

MARKET_SIGNAL = "market_log_probability"
# The signals and knots of newly trained models. A stored model keeps its own.
SIGNAL_NAMES = (
    MARKET_SIGNAL,
    "market_support",
    "scaled_gap_to_leader",
    "log_scaled_gap_to_leader",
    "standing",
    "scaled_recent_move",
    "scaled_sustained_move",
    "ground_lost",
    "standing_for_pace",
)
KNOTS = (0, 0.02, 0.05, 0.1, 0.18, 0.3, 0.5, 0.75, 1)  # densest near the wire, where weights change fastest
KNOT_HORIZON_M = 1600.0  # near the wire, a longer race has the weights of one of this length
RIDGE_PENALTY = 2.0  # shrinks weights with little data towards those at the start
ROUGHNESS_PENALTY = 20.0  # on differences between adjacent knots, which would move an unchanged race's odds
MAX_FIT_ROWS = 60_000  # more of the same races' frames do not improve so few weights
MOVE_SECONDS = 10.0  # a move is projected for at most this long
TYPICAL_SPEED = 16.0  # m/s

# The logits, by stored name, and the weight of the odds in each at the start. `place` picks the second and
# the third from the runners that are left.
START_MARKET_WEIGHTS = {"win": 1.0, "win_running": 0.0, "place": PLACE_DISCOUNT}
PLACE_COUNT = 3


@dataclass(frozen=True)
class WinModel:
    weights: dict[str, FloatArray]  # (knots, signals) for each of START_MARKET_WEIGHTS
    signal_names: Sequence[str]
    knots: Sequence[float]  # ascending shares of the race left
    knot_horizon_m: float | None = None  # None: the shares are of the whole race

    def compute_scores(self, inputs: FloatArray) -> dict[str, FloatArray]:
        """Return each logit's score for each row of `inputs` (INPUT_NAMES, rows)."""
        signals = _compute_signals(inputs, self.signal_names)
        basis = _compute_knot_basis(inputs, self.knots, self.knot_horizon_m)
        return {
            name: np.einsum("kr,kr->r", weights @ signals, basis) for name, weights in self.weights.items()
        }


def fit_win_model(training_set: TrainingSet, train_mask: np.ndarray) -> WinModel:
    """Fit each logit to the rows in `train_mask`, by penalised maximum likelihood."""
    field_count = training_set.field_index.max() + 1
    is_sampled_field = np.random.default_rng(0).random(field_count) * train_mask.sum() < MAX_FIT_ROWS
    rows = np.flatnonzero(train_mask & is_sampled_field[training_set.field_index])
    inputs, field_index = training_set.inputs[:, rows], training_set.field_index[rows]
    signals = _compute_signals(inputs, SIGNAL_NAMES)
    basis = _compute_knot_basis(inputs, KNOTS, KNOT_HORIZON_M).astype(np.float32)

    order = np.lexsort([training_set.target[rows], field_index])
    finish_index = np.empty(len(rows), int)
    finish_index[order] = np.arange(len(rows)) - np.searchsorted(field_index, field_index)
    place_index, place_rows = np.nonzero(finish_index >= np.arange(1, PLACE_COUNT)[:, None])

    win_share, is_market = training_set.win_share[rows], np.array(SIGNAL_NAMES) == MARKET_SIGNAL
    is_running = ~np.strings.startswith(SIGNAL_NAMES, "market_")
    arguments = {
        "win": (signals, basis, win_share, field_index),
        "win_running": (signals * is_running[:, None], basis, win_share, field_index),
        "place": (
            signals[:, place_rows],
            basis[:, place_rows],
            (finish_index[place_rows] == place_index + 1) * 1.0,
            field_index[place_rows] + place_index * field_count,
        ),
    }
    weights = {
        name: _fit_logit(*arguments[name], is_market * weight)
        for name, weight in START_MARKET_WEIGHTS.items()
    }
    return WinModel(weights, SIGNAL_NAMES, KNOTS, KNOT_HORIZON_M)


def compute_win_probabilities(scores: FloatArray) -> FloatArray:
    """Return the softmax of `scores` (frames, runners) over the runners whose score is not NaN."""
    strengths = np.exp(scores - np.fmax.reduce(scores, axis=1, keepdims=True))
    return strengths / np.nansum(strengths, axis=1, keepdims=True)


def compute_place_probabilities(win_probability: FloatArray, place_scores: FloatArray) -> FloatArray:
    """Return the probability of the first three, summed over every winner and second (Plackett-Luce).

    Both arrays are (frames, runners), with NaN for a runner that is not in the race.
    """
    runner_count = win_probability.shape[1]
    # The floor keeps the strengths' reciprocals finite.
    relative_scores = np.maximum(place_scores - np.fmax.reduce(place_scores, axis=1, keepdims=True), -300)
    strengths = np.nan_to_num(np.exp(relative_scores))
    is_other = 1 - np.eye(runner_count)
    is_outside_pair = (is_other[:, :, None] * is_other[:, None, :]).reshape(runner_count, -1)

    def divide_by_remaining(probability: FloatArray, is_remaining: FloatArray) -> FloatArray:
        total = strengths @ is_remaining
        return probability / np.where(total > 0, total, np.inf)

    winner_weights = divide_by_remaining(np.nan_to_num(win_probability), is_other)
    exacta = winner_weights[:, :, None] * strengths[:, None, :] * is_other
    pair_weights = divide_by_remaining(exacta.reshape(len(strengths), -1), is_outside_pair)
    return np.minimum(
        win_probability + exacta.sum(axis=1) + strengths * (pair_weights @ is_outside_pair.T), 1
    )


def _fit_logit(
    signals: FloatArray,
    basis: FloatArray,
    outcome: FloatArray,
    field_index: IntArray,
    start_weights: FloatArray,
) -> FloatArray:
    """Return weights (KNOTS, signals), of which the last row is `start_weights`.

    Rows with one `field_index` must be adjacent. A field whose `outcome` is all 0 has no effect.
    """
    _, first_rows, field_index = np.unique(field_index, return_index=True, return_inverse=True)
    field_outcome = np.bincount(field_index, outcome)[field_index]
    differences = np.diff(np.eye(len(KNOTS)), axis=0)[:, :-1]
    penalty = RIDGE_PENALTY * np.eye(len(KNOTS) - 1) + ROUGHNESS_PENALTY * differences.T @ differences

    def build_weights(offsets: FloatArray) -> FloatArray:
        return np.vstack([start_weights + offsets.reshape(len(KNOTS) - 1, -1), start_weights])

    def compute_loss_and_gradient(offsets: FloatArray) -> tuple[float, FloatArray]:
        score = np.einsum("kr,kr->r", build_weights(offsets).astype(np.float32) @ signals, basis).astype(
            float
        )
        score -= np.maximum.reduceat(score, first_rows)[field_index]
        log_probability = score - np.log(np.bincount(field_index, np.exp(score)))[field_index]
        residual = (np.exp(log_probability) * field_outcome - outcome).astype(np.float32)
        penalty_gradient = (penalty @ offsets.reshape(len(penalty), -1)).ravel()
        loss = offsets @ penalty_gradient / 2 - outcome @ log_probability
        return loss, ((basis[:-1] * residual) @ signals.T).ravel() + penalty_gradient

    initial_offsets = np.zeros((len(KNOTS) - 1) * len(signals))
    options = {"maxiter": 100, "ftol": 1e-6}
    result = minimize(
        compute_loss_and_gradient, initial_offsets, jac=True, method="L-BFGS-B", options=options
    )
    return build_weights(result.x)


def _compute_signals(inputs: FloatArray, signal_names: Sequence[str]) -> FloatArray:
    """Return (`signal_names`, rows), each of about unit scale.

    Stored weights refer to signals by name, so a changed formula needs a new name.
    """
    values = dict(zip(INPUT_NAMES, inputs, strict=True))
    uncertainty_m = compute_gap_uncertainty_m(values["leader_to_go"])
    # A move counts by the ground that it would gain, against how far gaps can still change.
    move_scale = np.clip(values["leader_to_go"] / TYPICAL_SPEED, 0, MOVE_SECONDS) / uncertainty_m
    signals = {
        MARKET_SIGNAL: values[MARKET_SIGNAL],
        "market_support": np.maximum(values[MARKET_SIGNAL], 0),  # lets favourites have their own slope
        "scaled_gap_to_leader": values["gap_to_leader"] / uncertainty_m,
        "log_scaled_gap_to_leader": np.log1p(values["gap_to_leader"] / uncertainty_m),
        "standing": values["standing"] * 4,
        "scaled_recent_move": np.arcsinh(values["recent_speed_against_field"] * move_scale),
        "scaled_sustained_move": np.arcsinh(values["sustained_move"] * move_scale),
        "ground_lost": values["ground_lost"] / 3,
        "standing_for_pace": (2 * values["standing"] - 1) * values["pace_against_par"].clip(-2, 2),
        # Only format 1's models read these, which amplify sensor noise.
        "scaled_projected_gap": values["projected_gap"] / uncertainty_m,
        "projected_position": values["projected_position"] * 4,
        "speed_against_field": values["speed_against_field"] * 2,
        "recent_speed_against_field": values["recent_speed_against_field"] * 2,
        "sustained_move": values["sustained_move"] * 4,
    }
    return np.nan_to_num(np.array([signals[name] for name in signal_names]))


def _compute_knot_basis(inputs: FloatArray, knots: Sequence[float], horizon_m: float | None) -> FloatArray:
    """Return each knot's linear interpolation weight, as (knots, rows)."""
    share_left = get_input(inputs, "share_left")
    if horizon_m:  # still 1 at the start, and metres to go over `horizon_m` near the wire
        stretch = np.maximum(get_input(inputs, "distance") / horizon_m, 1)
        share_left = share_left * stretch / (1 + (stretch - 1) * share_left)
    return np.array([np.interp(share_left, knots, one_hot) for one_hot in np.eye(len(knots))])
