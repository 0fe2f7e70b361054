"""Returns freed memory to the operating system between the job's stages."""

import ctypes
import platform

import pyarrow as pa


def release_unused_memory() -> None:
    """Arrow and glibc each keep what they have freed, which neither the other nor a worker can reuse."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
