"""Operators that are never stored as matrices."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import check_flags, contiguous, whole
from .arguments import Kind, Shape, lengths, numbers, positions_below
from .operator import Operator

# More than any length can be halved.
_ALL_LEVELS = 32


class Transform(Operator):
    """Keeps the name and the arguments of its constructor in the extension."""

    _recipe: tuple[str, tuple[Any, ...]]

    def __init__(self) -> None:
        makers = [name for name, it in vars(type(self)).items() if isinstance(it, classmethod)]
        raise TypeError(f"make a {type(self).__name__} by one of its methods: {', '.join(makers)}")

    @classmethod
    def _of(cls, constructor: str, *arguments: object) -> Self:
        made = cls.__new__(cls)
        made._recipe = constructor, arguments
        made._start()
        return made

    def _build(self, is_single: bool) -> _native.Operator:
        constructor, arguments = self._recipe
        built: _native.Operator = getattr(_native.Operator, constructor)(*arguments, is_single)
        return built


def _flattened(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if array.shape not in (shape, (math.prod(shape),)):
        raise ValueError(f"`{name}` has the shape {array.shape}, but the signal has {shape}")
    return array.ravel()


def _positions(given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.uintp]:
    if (mask := np.asarray(given)).dtype.kind == "b":
        given = np.flatnonzero(_flattened("positions", mask, shape))
    return positions_below("positions", given, math.prod(shape))


class Subsampled(Transform):
    """Chosen coefficients of a transform of a real signal, picture or volume.

    The rows are orthonormal. Values and `positions` count row by row; the positions must be
    distinct, or else be a boolean mask. The signal is first multiplied by any `signs` of ±1:
    random ones spread it over all the coefficients, so that random positions miss nothing.

    Examples
    --------
    >>> sw.operators.Subsampled.dct(4, [0]) @ [1, 2, 3, 4]
    array([5.])
    """

    @classmethod
    def dct(cls, shape: Shape, positions: ArrayLike, signs: ArrayLike | None = None) -> Self:
        """Sample the orthonormal DCT-II."""
        return cls._sampling(shape, positions, signs, is_fourier=False)

    @classmethod
    def fourier(cls, shape: Shape, positions: ArrayLike, signs: ArrayLike | None = None) -> Self:
        """Sample the unitary Fourier transform, as real numbers. `Fourier` gives complex ones.

        Coefficients come in conjugate pairs. The first of a pair to be listed gives √2 times its
        real and its imaginary part, and the second gives nothing. One that is its own conjugate
        gives one measurement.
        """
        return cls._sampling(shape, positions, signs, is_fourier=True)

    @classmethod
    def _sampling(
        cls, shape: Shape, positions: ArrayLike, signs: ArrayLike | None, *, is_fourier: bool
    ) -> Self:
        sides = lengths("shape", shape)
        if signs is not None:
            signs = _flattened("signs", numbers("signs", signs, real_only=True), sides).astype(
                float
            )
        return cls._of("subsampled", sides, _positions(positions, sides), signs, is_fourier)


class Basis(Transform):
    """An orthonormal basis, as the operator from coefficients to a signal or a picture.

    Its adjoint finds the coefficients. Wavelets stop after `levels`, or by default when one sum is
    left; sums come before differences. `shift` moves them along each axis as `numpy.roll` does.

    Examples
    --------
    >>> sw.operators.Basis.haar(4).rmatvec([1, 1, 3, 3]).round(6)
    array([ 4., -2.,  0.,  0.])
    """

    @classmethod
    def haar(cls, shape: Shape, levels: int | None = None, *, shift: Shape | None = None) -> Self:
        """Make Haar wavelets, of any size."""
        return cls.daubechies(shape, 1, levels, shift=shift)

    @classmethod
    def daubechies(
        cls,
        shape: Shape,
        vanishing_moments: int = 2,
        levels: int | None = None,
        *,
        shift: Shape | None = None,
    ) -> Self:
        """Make Daubechies wavelets with 2, 4 or 8 vanishing moments, which wrap round the edges.

        While lengths are even, they are PyWavelets' in its mode ``periodization``.
        """
        sides, moments = lengths("shape", shape), whole("vanishing_moments", vanishing_moments)
        offsets = (0,) * len(sides) if shift is None else lengths("shift", shift, least=0)
        depth = _ALL_LEVELS if levels is None else whole("levels", levels)
        return cls._of("wavelets", sides, moments, depth, offsets)

    @classmethod
    def dct(cls, shape: Shape) -> Self:
        """Make the cosines of the DCT-II. The shape may also be a volume's."""
        return cls._of("cosines", lengths("shape", shape))


class Fourier(Transform):
    """The unitary Fourier transform of a complex signal, picture or volume, or a part of it.

    It is ``numpy.fft.fftn(x, norm="ortho")``. If `centred`, the origin of both the signal and its
    spectrum is at index n // 2 of each axis, as in MRI. `positions` keeps only some coefficients,
    and is given as for `Subsampled`.
    """

    def __init__(
        self, shape: Shape, positions: ArrayLike | None = None, *, centred: bool = False
    ) -> None:
        check_flags(centred=centred)
        sides = lengths("shape", shape)
        kept = None if positions is None else _positions(positions, sides)
        self._recipe = "fourier", (sides, kept, bool(centred))
        self._start(is_complex=True)


class Convolution(Operator):
    """The convolution of a signal or a picture with a real kernel, such as a blur.

    It is ``scipy.signal.convolve(x, kernel, mode="same")``. Recovery with it is deconvolution.
    """

    def __init__(self, shape: Shape, kernel: ArrayLike) -> None:
        self._sides = lengths("shape", shape)
        self._kernel = numbers("kernel", kernel, 1, 2, real_only=True).astype(float)
        self._start()

    def _build(self, is_single: bool) -> _native.Operator:
        kernel = contiguous(self._kernel, Kind(is_single).type)
        return _native.Operator.convolution(self._sides, kernel.shape, kernel)
