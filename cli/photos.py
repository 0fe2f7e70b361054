"""`horace photos`: add pre-race photographs, and test whether they predict a place."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from horace.cli.options import CacheOption, open_cache
from horace.core.errors import InputError

_BASELINE_LABELS = {"base_rate": "Base rate", "forecast": "Forecast", "odds": "Odds"}


def load_photographs(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, help="The pictures.")
    ],
    cache_directory: CacheOption,
    detector: Annotated[
        str, typer.Option(metavar="MODEL", help="A name on Hugging Face, or a directory.")
    ] = "facebook/detr-resnet-50",
    backbone: Annotated[
        str, typer.Option(metavar="MODEL", help="The same, for a vision transformer.")
    ] = "facebook/dinov2-small",
) -> None:
    """Add pre-race photographs, and test whether they predict a finish in the first three."""
    if not all(map(find_spec, ("torch", "torchvision", "transformers", "timm"))):
        raise InputError(
            'This needs the photos extra. Run `make install-photos` or `pip install ".[photos]"`.'
        )

    from horace.cli.progress import create_progress_reporter
    from horace.core.queries.photos import load_photo_validation
    from horace.core.queries.repository import SnapshotRepository
    from horace.precompute.photos.photo_job import run_photo_job
    from horace.precompute.photos.vision import PhotoEncoder

    encoder = PhotoEncoder(detector, backbone)
    result = run_photo_job(open_cache(cache_directory), directory, encoder, create_progress_reporter())
    lines = [f"Skipped {path}: {problem}." for path, problem in result.problems.items()]
    lines.append(f"Pictures: {result.new_count:,} new, {result.unchanged_count:,} already stored.")
    repository = SnapshotRepository(result.snapshot)
    for circuit in repository.list_circuits():
        if validation := load_photo_validation(repository, circuit):
            lines += _format_validation(circuit, validation)
    typer.echo("\n".join(lines), err=True)
    raise typer.Exit(1 if result.problems else 0)


def _format_validation(circuit: str, validation: dict[str, Any]) -> list[str]:
    from horace.core.queries.photos import has_photo_skill

    heading = f"{circuit}, with {validation['photos']:,} photographed starts"
    if "comparisons" not in validation:
        return [f"{heading}: too few have results to fit and test a model."]
    skill = "better than the base rate" if has_photo_skill(validation) else "no skill shown"
    lines = [f"{heading}: {skill} on other horses from {validation['first_test_date']}."]
    for name, label in _BASELINE_LABELS.items():
        if comparison := validation["comparisons"][name]:
            interval = comparison["gain_interval"]
            gain = (
                f"gain {interval[0]:.3f} to {interval[1]:.3f}" if interval else "too few days for an interval"
            )
            lines.append(
                f"  {label}: log loss {comparison['log_loss']:.3f}, and "
                f"{comparison['log_loss_with_photo']:.3f} with the photo "
                f"({gain}; {comparison['photos']:,} photos)"
            )
    bins = ", ".join(f"{row['predicted']:.0%} -> {row['observed']:.0%}" for row in validation["calibration"])
    verb = "joins" if validation["forecast_weight"] else "does not join"
    return [*lines, f"  Predicted -> placed, by fifth: {bins}", f"  The score {verb} the forecast."]
