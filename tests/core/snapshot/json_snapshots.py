"""Snapshots of small JSON documents, for tests of the storage layer."""


def build_json_snapshot(cache, **documents):
    builder = cache.create_builder()
    for name, document in documents.items():
        builder.write_json(tuple(name.split("/")), document)
    return builder


def commit_json(cache, **documents):
    return cache.commit_snapshot(build_json_snapshot(cache, **documents))


def read_all_json(snapshot):
    return {"/".join(name): snapshot.read_json(name) for name in snapshot.list_names()}


def corrupt_blob(backend, snapshot, name):
    backend.write_bytes(f"blobs/{snapshot.get_digest(tuple(name.split('/')))}", b"corrupt")
