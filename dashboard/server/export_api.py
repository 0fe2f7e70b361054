"""Streams tables over HTTP, and serves every export at `/api/<table>.csv` and `.json`."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd
from flask import Response, request

from horace.core.errors import InputError
from horace.core.queries import export_writers
from horace.core.queries.exports import EXPORT_TABLES, Export
from horace.dashboard.server.snapshot_provider import get_request_repository

EXPORT_RULE = "/api/<table>.<any(csv, json):extension>"
_FORMATS = {
    "csv": ("text/csv", export_writers.iter_csv),
    "json": ("application/json", export_writers.iter_json),
}


def serve_export(table: str, extension: str) -> Response:
    """The query keys are the export's options, and `snapshot`. An invalid one gets a 400 with its cause."""
    options = {key: value for key, value in request.args.items() if key != "snapshot"}
    try:
        export = Export.from_options(get_request_repository(), table, options)
    except InputError as error:
        return Response(str(error), 400 if table in EXPORT_TABLES else 404, mimetype="text/plain")
    return stream_table(export.iter_chunks(), table, extension)


def stream_table(chunks: Iterator[pd.DataFrame], name: str, extension: str) -> Response:
    """The first chunk is read before the response starts, so that an error in it gets an error status."""
    media_type, encode_chunks = _FORMATS[extension]
    response = Response(encode_chunks(chain([next(chunks)], chunks)), mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.{extension}")
    return response
