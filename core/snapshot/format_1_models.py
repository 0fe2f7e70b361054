"""Migration of format 1's in-race models, which read their inputs by position and stored no names."""

from typing import Any

# The order in which format 1 trained its models. These lists must never change.
# fmt: off
_FORMAT_1_INPUT_SCHEMA = {
    "inputs": {
        "efp": [
            "seconds_passed", "leader_to_go", "share_left", "distance", "run_up", "runners", "weight",
            "weight_against_field", "going", "race_class", "turf", "speed", "previous_speed", "max_speed",
            "cumulative_speed", "average_speed", "acceleration", "previous_acceleration", "max_acceleration",
            "cumulative_acceleration", "average_acceleration", "speed_against_field",
            "recent_speed_against_field", "staying_on", "max_speed_against_field", "pace", "quickening",
            "turning", "previous_turning", "off_rail", "ground_lost", "drafted", "draw", "position",
            "previous_position", "best_position", "worst_position", "average_position", "gap_to_leader",
            "gap_to_field", "standing", "projected_gap", "projected_position", "gaining", "sustained_move",
            "rival1_ahead", "rival1_outside", "rival1_speed", "rival1_previous_speed", "rival1_max_speed",
            "rival1_cumulative_speed", "rival1_average_speed", "rival1_acceleration",
            "rival1_previous_acceleration", "rival1_max_acceleration", "rival1_cumulative_acceleration",
            "rival1_average_acceleration", "rival1_position", "rival1_previous_position",
            "rival1_best_position", "rival1_worst_position", "rival1_previous_turning", "rival1_weight",
            "rival2_ahead", "rival2_outside", "rival2_speed", "rival2_previous_speed", "rival2_max_speed",
            "rival2_cumulative_speed", "rival2_average_speed", "rival2_acceleration",
            "rival2_previous_acceleration", "rival2_max_acceleration", "rival2_cumulative_acceleration",
            "rival2_average_acceleration", "rival2_position", "rival2_previous_position",
            "rival2_best_position", "rival2_worst_position", "rival2_previous_turning", "rival2_weight",
            "rival3_ahead", "rival3_outside", "rival3_speed", "rival3_previous_speed", "rival3_max_speed",
            "rival3_cumulative_speed", "rival3_average_speed", "rival3_acceleration",
            "rival3_previous_acceleration", "rival3_max_acceleration", "rival3_cumulative_acceleration",
            "rival3_average_acceleration", "rival3_position", "rival3_previous_position",
            "rival3_best_position", "rival3_worst_position", "rival3_previous_turning", "rival3_weight",
        ],
        "efp_market": [
            "leader_to_go", "share_left", "weight_against_field", "turf", "speed_against_field",
            "recent_speed_against_field", "staying_on", "max_speed_against_field", "pace", "quickening",
            "off_rail", "ground_lost", "drafted", "draw", "average_position", "gap_to_leader", "gap_to_field",
            "standing", "projected_gap", "projected_position", "gaining", "sustained_move", "runners",
            "market_place", "market_log_probability",
        ],
        "efp_energy": [
            "speed", "previous_speed", "max_speed", "cumulative_speed", "average_speed", "acceleration",
            "previous_acceleration", "max_acceleration", "cumulative_acceleration", "average_acceleration",
            "rival1_speed", "rival1_previous_speed", "rival1_max_speed", "rival1_cumulative_speed",
            "rival1_average_speed", "rival1_acceleration", "rival1_previous_acceleration",
            "rival1_max_acceleration", "rival1_cumulative_acceleration", "rival1_average_acceleration",
            "rival2_speed", "rival2_previous_speed", "rival2_max_speed", "rival2_cumulative_speed",
            "rival2_average_speed", "rival2_acceleration", "rival2_previous_acceleration",
            "rival2_max_acceleration", "rival2_cumulative_acceleration", "rival2_average_acceleration",
            "rival3_speed", "rival3_previous_speed", "rival3_max_speed", "rival3_cumulative_speed",
            "rival3_average_speed", "rival3_acceleration", "rival3_previous_acceleration",
            "rival3_max_acceleration", "rival3_cumulative_acceleration", "rival3_average_acceleration",
        ],
        "notebook": [
            "seconds_passed", "distance", "run_up", "runners", "weight", "going", "race_class", "speed",
            "previous_speed", "max_speed", "cumulative_speed", "average_speed", "acceleration",
            "previous_acceleration", "max_acceleration", "cumulative_acceleration", "average_acceleration",
            "turning", "previous_turning", "position", "previous_position", "best_position", "worst_position",
            "rival1_ahead", "rival1_outside", "rival1_speed", "rival1_previous_speed", "rival1_max_speed",
            "rival1_cumulative_speed", "rival1_average_speed", "rival1_acceleration",
            "rival1_previous_acceleration", "rival1_max_acceleration", "rival1_cumulative_acceleration",
            "rival1_average_acceleration", "rival1_position", "rival1_previous_position",
            "rival1_best_position", "rival1_worst_position", "rival1_previous_turning", "rival1_weight",
            "rival2_ahead", "rival2_outside", "rival2_speed", "rival2_previous_speed", "rival2_max_speed",
            "rival2_cumulative_speed", "rival2_average_speed", "rival2_acceleration",
            "rival2_previous_acceleration", "rival2_max_acceleration", "rival2_cumulative_acceleration",
            "rival2_average_acceleration", "rival2_position", "rival2_previous_position",
            "rival2_best_position", "rival2_worst_position", "rival2_previous_turning", "rival2_weight",
            "rival3_ahead", "rival3_outside", "rival3_speed", "rival3_previous_speed", "rival3_max_speed",
            "rival3_cumulative_speed", "rival3_average_speed", "rival3_acceleration",
            "rival3_previous_acceleration", "rival3_max_acceleration", "rival3_cumulative_acceleration",
            "rival3_average_acceleration", "rival3_position", "rival3_previous_position",
            "rival3_best_position", "rival3_worst_position", "rival3_previous_turning", "rival3_weight",
        ],
        "winning": [
            "market_log_probability", "scaled_gap_to_leader", "log_scaled_gap_to_leader",
            "scaled_projected_gap", "standing", "projected_position", "speed_against_field",
            "recent_speed_against_field", "sustained_move", "ground_lost",
        ],
    },
    "knots": [0, 0.02, 0.05, 0.1, 0.18, 0.3, 0.5, 0.75, 1],
    "knot_horizon_m": None,
}
# fmt: on
_FORMAT_1_PLACE_DISCOUNT = 0.8


def migrate_model_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return `metadata` with format 1's `inputs` and `knots` if it has none of its own."""
    return _FORMAT_1_INPUT_SCHEMA | metadata


def migrate_win_weights(weights: Any) -> dict[str, list[list[float]]]:
    """Return the weights of each logit. Format 1 stored only the win's, whose first signal is the odds."""
    if isinstance(weights, dict):
        return weights
    return {
        "win": weights,
        "win_running": [[0.0, *row[1:]] for row in weights],
        "place": [[_FORMAT_1_PLACE_DISCOUNT * weight for weight in row] for row in weights],
    }
