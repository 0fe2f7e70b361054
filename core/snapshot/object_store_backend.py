"""A store: an S3 bucket or a shared directory, through which machines share snapshots."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from horace.core.errors import CacheError

# With none of these, the S3 client would spend its retries asking a cloud's metadata address for keys.
CREDENTIAL_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_METADATA_ENDPOINT",
    "AWS_SKIP_SIGNATURE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
)
RETRY_SECONDS = 45  # outlasts 30 s of errors, with room for the last backoff
MIN_BACKOFF_SECONDS = 1  # Cloudflare R2 allows one write a second to a key, and a lease is written twice
MAX_BACKOFF_SECONDS = 3
UPLOAD_TIMEOUT_SECONDS = 600  # a service sends nothing during an upload, however slow the connection


@dataclass(frozen=True)
class Timeouts:
    retry_seconds: int  # from a request's first attempt, after which a failure is final
    read_seconds: int = 15  # without a byte from the service


# A request fails within 13 s (retry, backoff and read), so a page responds within a router's 30 s.
PAGE_TIMEOUTS = Timeouts(retry_seconds=2, read_seconds=8)


def get_job_timeouts() -> Timeouts:
    seconds = os.environ.get("HORACE_RETRY_SECONDS") or str(RETRY_SECONDS)
    if not seconds.isdecimal():
        raise CacheError(f"HORACE_RETRY_SECONDS must be 0 or a positive integer, not {seconds!r}.")
    return Timeouts(int(seconds))


def validate_bucket_uri(uri: str) -> None:
    """Raise CacheError unless `uri` is an S3 URI and the environment has credentials."""
    if not uri.startswith("s3://"):
        raise CacheError(f"{uri} is neither a bucket nor a directory. Write a bucket as s3://name/prefix.")
    if not any(map(os.environ.get, CREDENTIAL_VARIABLES)):
        raise CacheError(f"{uri} needs keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")


def _parse_directory(uri: str) -> Path | None:
    is_directory = "://" not in uri or uri.startswith("file://")
    return Path(uri.removeprefix("file://")).expanduser().resolve() if is_directory else None


def _open_client(uri: str, timeouts: Timeouts) -> S3Store | LocalStore:
    if directory := _parse_directory(uri):
        return LocalStore(directory, mkdir=True)
    validate_bucket_uri(uri)
    return S3Store.from_url(
        uri,
        disable_bulk_delete=True,  # it reports a throttled key inside a 200 response, which is not retried
        # Plain HTTP is used only where the owner's own AWS_ENDPOINT_URL asks for it.
        client_options={"allow_http": True, "timeout": "30m", "read_timeout": f"{timeouts.read_seconds}s"},
        retry_config={
            "max_retries": timeouts.retry_seconds // MIN_BACKOFF_SECONDS,
            "retry_timeout": timedelta(seconds=timeouts.retry_seconds),
            "backoff": {
                "init_backoff": timedelta(seconds=MIN_BACKOFF_SECONDS),
                "max_backoff": timedelta(seconds=MAX_BACKOFF_SECONDS),
                "base": 2,
            },
        },
    )


@contextmanager
def translate_errors(uri: str, *error_types: type[Exception]) -> Iterator[None]:
    """Turn obstore's errors, and any of `error_types`, into one line that a user can act on."""
    translated_types: tuple[type[Exception], ...] = (BaseError, OSError, ValueError, *error_types)
    try:
        yield
    except translated_types as error:
        cause = " ".join(str(error).partition("\n\nDebug source")[0].split())
        if service_message := re.search("<Message>(.+?)</Message>", cause):
            cause = service_message[1].rstrip(".")
        remedy = (
            "the bucket's name, AWS_REGION, AWS_ENDPOINT_URL, the keys and the network"
            if uri.startswith("s3://")
            else "that it is a writable directory on a disk with room"
        )
        raise CacheError(f"{uri} can't be used: {cause}. Check {remedy}, and try again.") from error


class ObjectStoreBackend:
    """The `StorageBackend` of a store. It connects on first use."""

    def __init__(self, uri: str, timeouts: Timeouts | None = None) -> None:
        self.uri = uri
        self._timeouts = timeouts or get_job_timeouts()

    @cached_property
    def _client(self) -> S3Store | LocalStore:
        return _open_client(self.uri, self._timeouts)

    @cached_property
    def _upload_client(self) -> S3Store | LocalStore:
        return _open_client(self.uri, replace(self._timeouts, read_seconds=UPLOAD_TIMEOUT_SECONDS))

    def read_bytes(self, key: str) -> bytes | None:
        with translate_errors(self.uri), suppress(FileNotFoundError):
            return bytes(self._client.get(key).bytes())
        return None

    def has_key(self, key: str) -> bool:
        with translate_errors(self.uri), suppress(FileNotFoundError):
            return bool(self._client.head(key))
        return False

    def list_keys(self, key_prefix: str) -> list[str]:
        if (directory := _parse_directory(self.uri)) and not directory.exists():
            return []  # only a write creates it, or a lost mount would be replaced by an empty store
        with translate_errors(self.uri):
            return [
                item["path"].removeprefix(f"{key_prefix}/")
                for item in self._client.list(key_prefix).collect()
            ]

    def write_bytes(self, key: str, data: bytes) -> None:
        with translate_errors(self.uri):
            self._upload_client.put(
                key, data, use_multipart=False
            )  # a killed multipart upload is billed indefinitely

    def create_if_absent(self, key: str, data: bytes) -> bool:
        with translate_errors(self.uri), suppress(AlreadyExistsError):
            self._client.put(key, data, mode="create")
            return True
        return False

    def delete_keys(self, keys: Sequence[str]) -> None:
        for key in keys:
            with translate_errors(self.uri), suppress(FileNotFoundError):
                self._client.delete(key)
