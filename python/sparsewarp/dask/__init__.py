"""Jobs on a Dask cluster: ``pip install 'sparsewarp[dask]'``, on the workers too.

`betweenness`, `closeness`, `harmonic`, `recommend`, `recover` and `reconstruct` split work that
fits one machine. `pagerank`, `components` and `lasso` take data that does not. All of them survive
the loss of a worker, and take these options.

client
    A ``distributed.Client``. The default is the current one.
device
    The name of a device, which each worker opens for itself, or a function that is given a
    ``distributed.Worker`` and names its device.
"""

try:
    import dask.array
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
    import scipy  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"sparsewarp.dask needs {error.name or 'Dask'}: pip install 'sparsewarp[dask]'"
    ) from error

from ._components import components
from ._lasso import lasso
from ._pagerank import pagerank
from ._signals import recover
from ._slices import reconstruct
from ._sources import betweenness, closeness, harmonic, recommend

__all__ = [
    "betweenness",
    "closeness",
    "components",
    "harmonic",
    "lasso",
    "pagerank",
    "recommend",
    "reconstruct",
    "recover",
]
