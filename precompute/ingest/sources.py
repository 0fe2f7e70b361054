"""The files behind an INPUT, which is a file, a directory or a bucket's address."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from horace.core.errors import InputError
from horace.core.snapshot.object_store_backend import (
    MAX_BACKOFF_SECONDS,
    get_job_timeouts,
    translate_errors,
    validate_bucket_uri,
)


@dataclass(frozen=True)
class InputFile:
    name: str  # begins with the folder's own name, so that a snapshot holds no machine's paths
    location: str  # as the user would write it
    is_named: bool  # given by itself, and not found in a folder
    size: int
    signature: str  # changes whenever the bytes may have
    fetch: Callable[[Path], Path]  # the file on this machine, downloaded to the given place if need be


def is_system_file(name: str) -> bool:
    """What operating systems and spreadsheets leave beside a user's files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePath(name).parts if part != "..")


def list_input_files(location: str) -> Iterator[InputFile]:
    """Yield the files at `given`, ordered by modification time and then name."""
    if "://" in location and not location.startswith("file://"):
        yield from _list_bucket(location)
        return
    path = Path(location.removeprefix("file://")).expanduser()
    root = path.resolve()
    if path.is_dir():
        for file in sorted(_walk_files(path), key=lambda file: (file.stat().st_mtime_ns, file.as_posix())):
            yield _describe_file(file, (root.name / file.relative_to(path)).as_posix(), is_named=False)
    elif path.is_file():
        yield _describe_file(path, f"{root.parent.name}/{root.name}", is_named=True)
    else:
        raise InputError(f"{location}: there is no such file or folder. Check the path.")


def _walk_files(root: Path) -> Iterator[Path]:
    for directory, subdirectories, names in os.walk(root):
        if "cache.db" in names:  # a cache kept beside the data
            subdirectories.clear()
            continue
        subdirectories[:] = [name for name in subdirectories if not is_system_file(name)]
        yield from filter(Path.is_file, (Path(directory, name) for name in names if not is_system_file(name)))


def _describe_file(path: Path, name: str, is_named: bool) -> InputFile:
    stat = path.stat()
    signature = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    return InputFile(name, str(path), is_named, stat.st_size, signature, lambda _: path)


def _list_bucket(uri: str) -> Iterator[InputFile]:
    """Yield every object under a prefix, or else the one object of that name.

    This uses boto3, because obstore rejects a whole listing if one key is like `inbox//day.csv`.
    """
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    validate_bucket_uri(uri)
    translate_s3_errors = partial(translate_errors, uri, Boto3Error, BotoCoreError, ClientError)
    bucket, _, path = uri.removeprefix("s3://").partition("/")
    prefix = f"{path.removesuffix('/')}/" if path else ""
    with translate_s3_errors():
        client = _create_s3_client()
        paginate = partial(client.get_paginator("list_objects_v2").paginate, Bucket=bucket)
        objects = list(paginate(Prefix=prefix).search("Contents || `[]`"))
        is_named = not objects and path != prefix
        if is_named:
            objects = [
                item for item in paginate(Prefix=path).search("Contents || `[]`") if item["Key"] == path
            ]
            prefix = path[: path.rfind("/") + 1]

    def download_object(key: str, destination: Path) -> Path:
        with translate_s3_errors():
            client.download_file(bucket, key, destination)
        return destination

    directory_name = prefix.rstrip("/").rpartition("/")[2] or bucket
    for item in sorted(objects, key=lambda item: (item["LastModified"], item["Key"])):
        relative_key = item["Key"].removeprefix(prefix)
        if item["Size"] and not is_system_file(
            relative_key
        ):  # consoles mark a directory with an empty object
            fetch = partial(download_object, item["Key"])
            yield InputFile(
                f"{directory_name}/{relative_key}", uri, is_named, item["Size"], item["ETag"], fetch
            )


def _create_s3_client() -> Any:
    """Return a boto3 client with the store's settings: the same environment variables and timeouts."""
    import botocore.session
    from boto3 import Session
    from botocore.config import Config

    timeouts = get_job_timeouts()

    def get_retry_delay(response: Any, request_dict: dict[str, Any], **_: object) -> float | None:
        # boto3's own policy counts attempts with random delays, which guarantees no duration.
        deadline = request_dict["context"].setdefault("deadline", time.monotonic() + timeouts.retry_seconds)
        is_transient = response is None or response[0].status_code in (408, 429, 500, 502, 503, 504)
        return MAX_BACKOFF_SECONDS if is_transient and time.monotonic() < deadline else None

    session = botocore.session.Session()
    session.set_config_variable("config_file", os.devnull)
    session.set_config_variable("credentials_file", os.devnull)
    session.set_config_variable("ec2_metadata_service_endpoint", os.environ.get("AWS_METADATA_ENDPOINT"))
    config = Config(
        region_name=os.environ.get("AWS_REGION"),
        signature_version=botocore.UNSIGNED if os.environ.get("AWS_SKIP_SIGNATURE") == "true" else None,
        connect_timeout=timeouts.read_seconds,
        read_timeout=timeouts.read_seconds,
        retries={"total_max_attempts": 1},
    )
    client = Session(botocore_session=session).client("s3", config=config)
    client.meta.events.register("needs-retry.s3", get_retry_delay)
    return client
