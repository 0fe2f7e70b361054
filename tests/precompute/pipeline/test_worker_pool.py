import pytest

from horace.precompute.pipeline.worker_pool import compute_worker_count, get_available_bytes


@pytest.mark.parametrize(
    ("core_count", "megabytes", "expected"),
    [(8, 512, 1), (8, 1024, 1), (8, 2560, 2), (2, 24_000, 2), (1, 24_000, 1), (64, 24_000, 4)],
)
def test_the_pool_fits_both_cores_and_memory(core_count, megabytes, expected):
    assert compute_worker_count(core_count, megabytes * 2**20) == expected


@pytest.mark.parametrize("limit_file", ["memory.max", "memory/memory.limit_in_bytes", "slice/memory.max"])
def test_a_cgroup_limit_caps_the_available_memory(tmp_path, limit_file):
    files = {
        "proc/self/cgroup": "0::/slice/job\n",
        "sys/fs/cgroup/slice/job/memory.max": "max\n",
        f"sys/fs/cgroup/{limit_file}": "1048576\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert get_available_bytes(tmp_path) == 1_048_576
