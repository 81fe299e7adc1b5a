"""SENSE with shifted wavelets, by the same iteration as sparsewarp's."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

LEVELS = 4
SHIFTS = [(0, 0), (5, 3), (10, 13), (7, 14), (12, 7), (9, 4), (6, 10), (3, 9)]
STEP = 1.3
MOST_MOMENTUM = 0.8
FIRST_FLOOR = 0.3
FLOOR_DECAY = 0.7
LEAST_GAIN = 0.01
SPACE = (-2, -1)


def wavelet_filters(like: Tensor) -> Tensor:
    """The four products of Daubechies' filters with two vanishing moments, the sums' first."""
    root = math.sqrt(3)
    sums = [tap / math.sqrt(32) for tap in (1 + root, 3 + root, 3 - root, 1 - root)]
    bands = like.new_tensor([sums, [sums[3], -sums[2], sums[1], -sums[0]]])
    return (bands[:, None, :, None] * bands[None, :, None, :]).reshape(4, 1, 4, 4)


def wrapped(pictures: Tensor) -> Tensor:
    return functional.pad(pictures, (1, 1, 1, 1), mode="circular")


def shrink(parts: Tensor, filters: Tensor, threshold: float, levels: int) -> Tensor:
    """Shrinks the moduli of the differences, in a picture of 2 parts × 1 × rows × columns."""
    if levels == 0:
        return parts
    bands = functional.conv2d(wrapped(parts), filters, stride=2)
    differences = bands[:, 1:]
    moduli = torch.hypot(differences[0], differences[1])
    differences *= 1 - threshold / moduli.clamp_(min=threshold)
    bands[:, :1] = shrink(bands[:, :1], filters, threshold, levels - 1)
    return functional.conv_transpose2d(wrapped(bands), filters, stride=2, padding=3)


def sense(side: int, iterations: int, weight: float) -> Callable[[Tensor], Tensor]:
    """The input is the samples and then the maps. The result is the mean of the last round."""
    # Convolutions would otherwise keep only ten bits of each value.
    torch.backends.cudnn.allow_tf32 = False

    def call(values: Tensor) -> Tensor:
        samples, maps = torch.view_as_complex(values.view(2, -1, side, side, 2))
        filters = wavelet_filters(values)
        gains = maps.abs().square().sum(0)
        peak = math.sqrt(float(gains.max()))
        unit = float(torch.linalg.vector_norm(samples)) / side
        seen, maps = gains > 0, maps / peak
        conjugates = maps.conj().resolve_conj()

        spectra = torch.fft.ifftshift(samples, dim=SPACE)
        mask = (spectra != 0).any(0) / side**2
        pictures = torch.fft.fftshift(torch.fft.ifft2(spectra, norm="ortho"), dim=SPACE)
        target = (conjugates * pictures).sum(0) / unit
        mean = latest = ahead = target / (gains / peak**2).clamp_(min=LEAST_GAIN)
        total, age = torch.zeros_like(target), 1.0
        for iteration in range(iterations):
            pictures = torch.fft.ifft2(torch.fft.fft2(maps * ahead).mul_(mask), norm="forward")
            descended = torch.add(ahead, target - pictures.mul_(conjugates).sum(0), alpha=STEP)

            turn = iteration % len(SHIFTS)
            down, across = SHIFTS[turn]
            threshold = STEP * max(weight / (peak * unit), FIRST_FLOOR * FLOOR_DECAY**iteration)
            parts = torch.view_as_real(descended).permute(2, 0, 1)[:, None]
            parts = shrink(parts.roll((-down, -across), SPACE), filters, threshold, LEVELS)
            parts = parts.roll((down, across), SPACE)
            shrunk = torch.complex(parts[0, 0], parts[1, 0])

            earlier, age = age, 0.5 + math.sqrt(0.25 + age * age)
            momentum = min((earlier - 1) / age, MOST_MOMENTUM)
            latest, ahead = shrunk, torch.add(shrunk, shrunk - latest, alpha=momentum)
            total += shrunk
            if turn + 1 == len(SHIFTS) or iteration + 1 == iterations:
                before, mean, total = mean, total / (turn + 1), torch.zeros_like(total)
                # Like sparsewarp, it stops once a round changes nothing that the coils see.
                if float(torch.linalg.vector_norm((mean - before) * seen)) == 0:
                    break
        return torch.view_as_real(mean * (unit / peak))

    return call
