"""Devices, threads and kernels."""

from . import _native
from ._arguments import whole
from ._progress import call
from ._results import Result, result


@result
class Activity(Result):
    """What a GPU has been asked to do since this process opened it."""

    modules: int
    """The PTX modules compiled."""
    launches: int
    """The kernels launched."""
    bytes_uploaded: int
    bytes_downloaded: int


def devices() -> list[str]:
    """List ``"cpu"``, and ``"cuda:N"`` for each GPU that the driver finds."""
    return ["cpu", *(f"cuda:{number}" for number in range(_native.cuda_count()))]


def fallback_reason() -> str | None:
    """Say why ``device="auto"`` has no GPU or ran its latest job on the CPU, if that is so."""
    return _native.fallback(call("auto"))


def activity(device: str = "auto") -> Activity:
    """Count a device's work so far. Without a GPU, the counts are 0."""
    modules, launches, up, down = _native.activity(call(device))
    return Activity(modules=modules, launches=launches, bytes_uploaded=up, bytes_downloaded=down)


def threads() -> int:
    """Count the threads that jobs share: at first ``RAYON_NUM_THREADS``, or one for each core."""
    return _native.threads()


def set_threads(count: int) -> None:
    """Give later jobs this many threads. A forked child starts with as many as its parent."""
    _native.set_threads(whole("count", count, least=1, bits=12))


def kernels() -> list[str]:
    """List the names that `ptx` takes."""
    return _native.kernels()


def ptx(name: str, sm: int = 90) -> str:
    """Give a whole PTX module with the entry ``{name}_kernel``, for CuPy or PyCUDA to load.

    `sm` is the GPU's compute capability: 90 for an H100.

    >>> ".entry bfs_level_kernel" in sw.ptx("bfs_level", sm=80)
    True
    """
    return _native.ptx(name, whole("sm", sm, bits=32))
