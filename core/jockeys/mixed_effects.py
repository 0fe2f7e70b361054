"""Within-race ridge regression with random effects whose variances are estimated from the data.

A finishing order does not identify a race's level, so every variable is centered within its race. That equals
a fixed effect for each race, which adjusts for the strength of the field.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from horace.core.domain.array_types import FloatArray, IntArray

VARIANCE_ITERATIONS = 4  # the variance estimates converge quickly
PRIOR_LEVELS = 4  # the weight of `prior_sd`, in well-measured levels, which stabilizes a small season
BLOCK_ROWS = 100_000  # bounds the memory of products of design matrices
MAX_COUPLED_LEVELS = 400  # the levels with the most rides, whose joint uncertainty is computed in full


@dataclass(frozen=True)
class RandomEffect:
    """A group of effects that share one variance, such as the jockeys."""

    design: sparse.csr_array  # shape (rides, levels)
    prior_sd: float  # the standard deviation of the true effects, or its prior if `estimate_sd`
    estimate_sd: bool = False


@dataclass(frozen=True)
class FactoredMatrix:
    """The symmetric matrix diag(`diagonal`) + `factors` `core` `factors`^T, which is never formed."""

    diagonal: FloatArray  # shape (levels,)
    factors: FloatArray  # shape (levels, coupled levels)
    core: FloatArray

    def multiply_vector(self, values: FloatArray) -> FloatArray:
        return self.diagonal * values + self.factors @ (self.core @ (values @ self.factors))

    def compute_diagonal(self) -> FloatArray:
        return self.diagonal + np.einsum("ij,ij->i", self.factors @ self.core, self.factors)

    def compute_block(self, levels: IntArray) -> FloatArray:
        return np.diag(self.diagonal[levels]) + self.factors[levels] @ self.core @ self.factors[levels].T


@dataclass(frozen=True)
class MixedEffectsFit:
    values: dict[str, FloatArray]  # each level's effect
    effect_sds: dict[str, float]  # the standard deviation of each group's true effects
    first_variances: FloatArray  # of the first group's levels, given the other groups
    covariance: FactoredMatrix  # of the levels of every other group, in order
    residuals: FloatArray
    noise_sd: float


def build_indicator_matrix(level: IntArray, exposure: FloatArray | float = 1.0) -> sparse.csr_array:
    """A design matrix with `exposure` in column `level` of each row. Levels are numbered from 0."""
    row_starts = np.arange(len(level) + 1, dtype=np.int32)
    shape = len(level), level.max(initial=-1) + 1
    return sparse.csr_array((np.ones(len(level)) * exposure, level.astype(np.int32), row_starts), shape)


def fit_mixed_effects(
    response: FloatArray, race: IntArray, groups: dict[str, RandomEffect], noise_sd: float
) -> MixedEffectsFit:
    """Ridge regression, alternating with MacKay's updates of each group's variance and of the noise.

    `response` and the integer codes `race` have shape (rides,), and `noise_sd` is the prior of the noise. The
    first of `groups` must have one entry in each row. The cost is linear in the number of rides and levels.
    """
    system = _NormalEquations(race, [group.design for group in groups.values()])
    sizes = [group.design.shape[1] for group in groups.values()]
    level_groups = np.repeat(np.arange(len(sizes)), sizes)
    prior_variance = np.array([group.prior_sd**2 for group in groups.values()])
    is_estimated = [group.estimate_sd for group in groups.values()]
    variance, noise_variance = prior_variance, noise_sd**2
    solution: FloatArray = np.zeros(len(level_groups))
    for _ in range(VARIANCE_ITERATIONS if any(is_estimated) else 1):
        ridge = (noise_variance / variance)[level_groups]
        solution, inverse, leverage = system.solve_ridge(response, ridge, solution)
        residuals = system.center_within_race(response - system.predict_response(solution))
        effective_levels = np.bincount(level_groups, leverage)
        estimate = (np.bincount(level_groups, solution**2) + PRIOR_LEVELS * prior_variance) / (
            effective_levels + PRIOR_LEVELS
        )
        variance = np.where(is_estimated, estimate, prior_variance)
        # Residual degrees of freedom, n - tr(2H - H^2), so that weak shrinkage does not understate noise.
        residual_dof = max(len(race) - len(system.runners) - float(leverage @ (2 - leverage)), 0)
        noise_variance = (float(residuals @ residuals) + PRIOR_LEVELS * noise_sd**2) / (
            residual_dof + PRIOR_LEVELS
        )
    return MixedEffectsFit(
        values=dict(zip(groups, np.split(solution, np.cumsum(sizes)[:-1]), strict=True)),
        effect_sds=dict(zip(groups, np.sqrt(variance).tolist(), strict=True)),
        first_variances=noise_variance * ((1 - leverage) / ridge)[: sizes[0]],
        covariance=FactoredMatrix(
            noise_variance * inverse.diagonal, inverse.factors, noise_variance * inverse.core
        ),
        residuals=residuals,
        noise_sd=float(np.sqrt(noise_variance)),
    )


class _NormalEquations:
    """The normal equations, solved by preconditioned conjugate gradients.

    Their inverse is approximated by weighting each row by 1 - 1 / field size in place of centering. The first
    group's block is then diagonal, and is eliminated by its Schur complement. So are the levels beyond
    MAX_COUPLED_LEVELS, which rarely share a ride or a horse. That inverse gives the covariance, and is the
    preconditioner.
    """

    def __init__(self, race: IntArray, designs: list[sparse.csr_array]) -> None:
        self.race, self.runners = race, np.bincount(race)
        self._designs = designs
        self._boundaries = np.cumsum([design.shape[1] for design in designs])
        row_weights = 1 - 1 / self.runners[race]
        first_level_count, rest_level_count = self._boundaries[0], self._boundaries[-1] - self._boundaries[0]
        self._first = designs[0].power(2).T @ row_weights
        self._cross = sparse.csr_array((first_level_count, rest_level_count))
        rest_products = sparse.csr_array((rest_level_count, rest_level_count))
        ride_counts = np.zeros(rest_level_count, int)
        for start in range(0, len(race), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            rest = sparse.hstack([design[rows] for design in designs[1:]], format="csr")
            weighted = sparse.diags_array(row_weights[rows]) @ rest
            self._cross += designs[0][rows].T @ weighted
            rest_products += rest.T @ weighted
            ride_counts += np.bincount(rest.indices, minlength=rest_level_count)
        self._coupled = np.sort(np.argsort(-ride_counts, kind="stable")[:MAX_COUPLED_LEVELS])
        self._rest_diagonal, self._rest_columns = rest_products.diagonal(), rest_products[:, self._coupled]

    def predict_response(self, solution: FloatArray) -> FloatArray:
        parts = np.split(solution, self._boundaries[:-1])
        return np.sum([design @ part for design, part in zip(self._designs, parts, strict=True)], axis=0)

    def _project_onto_levels(self, values: FloatArray) -> FloatArray:
        centered_values = self.center_within_race(values)
        return np.concatenate([centered_values @ design for design in self._designs])

    def center_within_race(self, values: FloatArray) -> FloatArray:
        return values - (np.bincount(self.race, values) / self.runners)[self.race]

    def solve_ridge(
        self, response: FloatArray, ridge: FloatArray, initial_solution: FloatArray
    ) -> tuple[FloatArray, FactoredMatrix, FloatArray]:
        """The solution, the approximate inverse without the first group, and each level's leverage."""
        first_level_count = len(self._first)
        diagonal = self._first + ridge[:first_level_count]
        scaled = sparse.diags_array(1 / diagonal) @ self._cross
        inverse = self._invert_schur_complement(scaled, ridge[first_level_count:])

        def apply_preconditioner(values: FloatArray) -> FloatArray:
            rest = inverse.multiply_vector(values[first_level_count:] - scaled.T @ values[:first_level_count])
            return np.r_[values[:first_level_count] / diagonal - scaled @ rest, rest]

        shape = (len(ridge), len(ridge))
        normal = LinearOperator(
            shape, lambda x: self._project_onto_levels(self.predict_response(x)) + ridge * x, dtype=float
        )
        preconditioner = LinearOperator(shape, apply_preconditioner, dtype=float)
        solution, _ = cg(
            normal,
            self._project_onto_levels(response),
            initial_solution,
            rtol=1e-5,
            M=preconditioner,
        )
        return solution, inverse, 1 - ridge * np.r_[1 / diagonal, inverse.compute_diagonal()]

    def _invert_schur_complement(self, scaled_cross: sparse.csr_array, ridge: FloatArray) -> FactoredMatrix:
        coupled = self._coupled
        columns = (self._rest_columns - self._cross.T @ scaled_cross[:, coupled]).toarray()
        inverse_diagonal = 1 / (self._rest_diagonal + ridge - self._cross.multiply(scaled_cross).sum(axis=0))
        inverse_diagonal[coupled] = 0
        factors = -inverse_diagonal[:, None] * columns
        factors[coupled] = np.eye(len(coupled))
        core = linalg.inv(np.diag(ridge[coupled]) + columns.T @ factors, assume_a="sym")
        return FactoredMatrix(inverse_diagonal, factors, core)
