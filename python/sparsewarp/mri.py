"""Magnetic resonance images from undersampled Cartesian scans with several coils.

K-space is centred, and 0 in every coil where no sample was taken. Its axes are
[[slices ×] coils ×] rows × columns. With ``volume=True`` they are coils × readout × rows × columns,
and each point of the readout is a slice. Maps have the shape of k-space. complex64 stays so.

>>> kspace, maps, image = sw.generate.scan_problem(48, 48, coils=4, acceleration=2)
>>> sw.mri.reconstruct(kspace, maps).image.shape
(48, 48)
"""

import warnings
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import check_flags, contiguous, real, whole
from ._errors import InputWarning
from ._progress import Listener, call
from ._results import Iterated, Result, checked, result
from ._sensing.arguments import Kind, Limits, Numbers, numbers, real_or_none

__all__ = ["CoilMaps", "Reconstruction", "espirit", "reconstruct"]

_CALIBRATION, _CROP = 24, 0.8
# A fully sampled region narrower than this gives poor maps.
_GOOD_SIDE = 16
# Noise leaves a relative residual of a few hundredths in a good scan.
_POOR_FIT = 0.3


@result
class CoilMaps(Result):
    """The result of `espirit`."""

    values: Numbers
    """At each pixel the squared magnitudes sum to 1, or are all 0 where there is no signal."""
    calibration: tuple[int, int]
    """The rows and columns of the region that was used: the smallest, if slices differ."""


@result
class Reconstruction(Iterated):
    """The result of `reconstruct`. Noise leaves a residual, so it usually settles."""

    image: Numbers
    """Complex, with the axes of k-space but for the coils."""
    lam: float
    """The λ that was used, which is 0 without a prior."""


class _Scan:
    """K-space as the extension takes it. Maps have slices first there, even a volume's."""

    def __init__(self, kspace: ArrayLike, volume: bool) -> None:
        check_flags(volume=volume)
        given = numbers("kspace", kspace, *([4] if volume else [2, 3, 4]))
        self.type = Kind(Kind.of(given.dtype).is_single, is_complex=True).type
        self.samples, self.is_volume = contiguous(given, self.type), bool(volume)
        self.axes = (1,) * (4 - given.ndim) + given.shape, self.is_volume

    def swapped(self, maps: NDArray[Any]) -> NDArray[Any]:
        """From either order of the maps' axes to the other."""
        return maps.swapaxes(0, 1) if self.is_volume else maps

    def estimate_maps(
        self, calibration: int, crop: float, device: str, progress: Listener
    ) -> CoilMaps:
        options = whole("calibration", calibration), real("crop", crop)
        values, region = _native.espirit(call(device, progress), self.axes, self.samples, *options)
        if not values.any() and self.samples.any():
            note = "the centre of k-space shows only noise, so the maps are 0: is it centred?"
            warnings.warn(note, InputWarning, stacklevel=3)
        elif 0 < min(region) < min(_GOOD_SIDE, calibration):
            note = "only {}×{} is fully sampled at the centre of k-space, so the maps may be poor"
            warnings.warn(note.format(*region), InputWarning, stacklevel=3)
        maps = self.swapped(values.reshape(self.swapped(self.samples).shape))
        return CoilMaps(values=maps, calibration=region)


def espirit(
    kspace: ArrayLike,
    *,
    calibration: int = _CALIBRATION,
    crop: float = _CROP,
    volume: bool = False,
    device: str = "auto",
    progress: Listener = None,
) -> CoilMaps:
    """Estimate the sensitivities of up to 64 coils, from the fully sampled centre of each slice.

    It finds that region itself. It must be at least 8×8, and 16×16 or more gives good maps.

    Parameters
    ----------
    calibration
        Use at most so many rows and columns of the region.
    crop
        Make the maps 0 where the eigenvalue is no more than this. It is near 1 within the object.
    """
    return _Scan(kspace, volume).estimate_maps(calibration, crop, device, progress)


def reconstruct(
    kspace: ArrayLike,
    maps: ArrayLike | CoilMaps | None = None,
    *,
    prior: Literal["wavelet", "tv", "l2", "none"] = "wavelet",
    lam: float | None = None,
    volume: bool = False,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Reconstruction:
    """Find the picture x of each slice y that has the least ½‖PFSx − y‖² + λ·prior(x).

    S multiplies by each coil's map, F is the centred unitary Fourier transform, and P keeps the
    samples that were taken.

    Parameters
    ----------
    maps
        The coils' sensitivities, which need not be normalised. By default `espirit` estimates them.
    prior
        The moduli of wavelet coefficients, total variation, or ½‖x‖². ``"none"`` takes the missing
        samples as 0.
    lam
        λ, in the units of the scan and the maps. The default follows their scales. Noisier scans
        want more.
    tolerance
        Stop a slice once eight iterations change it by at most this fraction. The default is 3e-3.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 1,000.
    """
    if prior == "none" and lam:
        raise ValueError("`lam` has no effect with prior='none'")
    scan, limits = _Scan(kspace, volume), Limits(tolerance, max_iterations)
    if maps is None:
        maps = scan.estimate_maps(_CALIBRATION, _CROP, device, None)
    given = numbers("maps", maps.values if isinstance(maps, CoilMaps) else maps)
    if given.shape != scan.samples.shape:
        raise ValueError(f"`maps` has the shape {given.shape}, but `kspace` {scan.samples.shape}")
    by_slices = contiguous(scan.swapped(given), scan.type)
    options = prior, real_or_none("lam", lam), limits
    image, used, (iterations, residual, stop) = _native.sense(
        call(device, progress), scan.axes, scan.samples, by_slices, *options
    )
    image = image.reshape(by_slices.shape[:-3] + by_slices.shape[-2:])
    found = Reconstruction(
        image=image, lam=used, iterations=iterations, residual=residual, stop=stop
    )
    if prior != "none" and found.converged and residual > _POOR_FIT:
        note = (
            "the image explains little of the scan: the maps may not be its own, `lam` may be too "
            "high, the coils may be on the wrong axis, or it may be mostly noise"
        )
        warnings.warn(note, InputWarning, stacklevel=2)
    return checked("reconstruct", found)
