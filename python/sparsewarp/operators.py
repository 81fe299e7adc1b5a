"""Linear operators that run on any device, and keep their uploads between jobs.

They take and give flat vectors, so `ravel` a picture. A shape is a length or a tuple of them.

>>> sensor = sw.operators.Subsampled.dct((8, 8), range(20))
>>> sensor @ sw.operators.Basis.haar((8, 8))
<sparsewarp.operators.Composed of 20×64>
"""

from ._sensing.operator import Composed, Matrix, Operator
from ._sensing.transforms import Basis, Convolution, Fourier, Subsampled

__all__ = ["Basis", "Composed", "Convolution", "Fourier", "Matrix", "Operator", "Subsampled"]

for _name in __all__:
    globals()[_name].__module__ = __name__
