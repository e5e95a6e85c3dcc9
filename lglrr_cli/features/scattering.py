"""The wavelet scattering transform (Bruna and Mallat, 2013), to the second order.

With Morlet wavelets psi and a Gaussian window phi, the channels of a picture x are

    x * phi,    |x * psi_1| * phi,    ||x * psi_1| * psi_2| * phi,

for every psi_1, and every psi_2 of a coarser scale. Each convolution is circular, on the picture
with mirrored margins, and is sampled only as finely as its scale needs.

At this size, transforms are fastest as real matrix products, so the convolutions use Hartley's
transform along each axis. Arrays have the shape (row, column, signal), which makes the products
long.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Annotated, Any, ClassVar

import numpy as np
from scipy.fft import fft, fft2, fftfreq
from scipy.linalg import dft

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import FrameFeature
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Kind, Shape
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import dimensions

# The finest wavelet's width in pixels, and its frequency in radians a pixel.
_WIDTH, _FREQUENCY = 0.8, 3 * np.pi / 4
# The pixels of a batch, whose intermediate results then stay in the processor's cache.
_BATCH_PIXELS = 12 * 32 * 32
# In float32, a difference of this share of the values' size may be rounding error.
_ROUNDING = 1e-6


@documented
@dataclass(eq=False, repr=False)
class Scattering(FrameFeature):
    """Local averages of wavelet magnitudes, which change little when a picture shifts or bends.

    By default each grey image or frame becomes 217 channels of 4 x 4, as one float32 vector.
    Without `normalize`, the channels and their order are those of Kymatio's `Scattering2D`.
    """

    gives: ClassVar[dict[Kind, Kind]] = {"images": "vectors", "sets": "sets"}
    any_size = True
    is_costly = True

    size: Annotated[int, allowed(ge=2, le=256)] = 32
    """Pictures are first resized, bilinearly, to this many pixels a side."""
    scales: Annotated[int, allowed(ge=1, le=8)] = 3
    """The wavelets' scales, an octave apart. The averages are `2**scales` pixels apart."""
    angles: Annotated[int, allowed(ge=1, le=16)] = 8
    """The wavelets' directions."""
    normalize: bool = True
    """Whether each channel of each picture is divided by its largest magnitude."""

    def apply_to_frames(self, frames: Any) -> Array:
        (n_columns,) = self.frame_shape_after(np.shape(frames[0]))
        require_memory("the scattering features", 4 * len(frames) * n_columns)
        rows = np.empty((len(frames), n_columns), np.float32)
        batch = max(_BATCH_PIXELS // self.size**2, 1)
        for start in range(0, len(frames), batch):
            channels = self._channels(frames[start : start + batch])
            rows[start : start + batch] = channels.T.reshape(-1, n_columns)
        return rows

    def frame_shape_after(self, shape: Shape) -> Shape:
        if len(shape) != 2:
            raise InputError(
                f"scattering takes grey pictures, but gets {dimensions(shape)} numbers; "
                "put it after grey, and before features that give vectors"
            )
        if self.size < 2**self.scales:
            raise InputError(
                f"scattering with {self.scales} scales needs a size of {2**self.scales} or more; "
                "raise its size or lower its scales"
            )
        pairs = self.scales * (self.scales - 1) // 2
        n_channels = 1 + self.scales * self.angles + pairs * self.angles**2
        return (n_channels * (self.size >> self.scales) ** 2,)

    def _channels(self, pictures: Any) -> Floats:
        """(position, channel, picture), for a batch of pictures of any sizes."""
        patterns, lows, ranges = map(np.array, zip(*map(self._pattern, pictures), strict=True))
        channels = _filter_bank(self.size, self.scales, self.angles).scatter(patterns)
        # Stripes excite no wavelet that runs across them: such a channel is rounding error alone.
        channels = channels * np.where(channels.max(axis=0) > _ROUNDING, ranges, 0)
        channels[:, 0] += lows
        if self.normalize:
            peaks = np.abs(channels).max(axis=0)
            channels /= np.where(peaks > 0, peaks, 1)
        return channels

    def _pattern(self, picture: Array) -> tuple[Array, float, float]:
        """The picture resized and scaled to span 0 to 1, with its lowest value and its range.

        Wavelets ignore a constant, so this loses nothing, and float32 suits any units.
        """
        from PIL import Image

        low, high = float(picture.min()), float(picture.max())
        if high - low <= _ROUNDING * abs(high):
            return np.zeros((self.size, self.size), np.float32), low, 0.0
        pattern = (np.subtract(picture, low, dtype=float) / (high - low)).astype(np.float32)
        if pattern.shape == (self.size, self.size):
            return pattern, low, high - low
        image = Image.fromarray(pattern).resize((self.size, self.size), Image.Resampling.BILINEAR)
        return np.asarray(image), low, high - low


class _FilterBank:
    """The operators for pictures of one size. At level j a signal has every 2**j-th pixel."""

    def __init__(self, size: int, scales: int, angles: int) -> None:
        self.scales, self.angles = scales, angles
        padded = ((size >> scales) + 2) << scales
        margin = (padded - size) // 2
        self.mirrored = np.pad(np.arange(size), (margin, padded - size - margin), "reflect")
        sides = [padded >> level for level in range(scales)]
        self.hartley = [(dft(side).real - dft(side).imag).astype(np.float32) for side in sides]
        self.windows = [_window(padded, side, scales) for side in sides]
        spectra = [_morlet_spectra(padded, scale, angles) for scale in range(scales)]
        self.wavelets = {
            (level, scale): _Wavelets(spectra[scale], sides[level], sides[scale])
            for scale in range(scales)
            for level in range(scale + 1)
        }

    def scatter(self, pictures: Array) -> Array:
        """(position, channel, picture), with the channels in order of depth, scale and angle."""
        n = len(pictures)
        signals = pictures.transpose(1, 2, 0)[np.ix_(self.mirrored, self.mirrored)]
        spectrum = _on_both_axes(self.hartley[0], signals)
        first, second = [self._averages(signals, 0)], []
        for scale in range(self.scales):
            magnitudes = self._magnitudes(spectrum, 0, scale)
            first.append(self._averages(magnitudes, scale))
            if coarser := range(scale + 1, self.scales):
                spectra = _on_both_axes(self.hartley[scale], magnitudes)
                deeper = np.hstack(
                    [self._averages(self._magnitudes(spectra, scale, j), j) for j in coarser]
                )
                by_first_angle = deeper.reshape(len(deeper), -1, self.angles, n).swapaxes(1, 2)
                second.append(by_first_angle.reshape(len(deeper), -1))
        channels = np.hstack(first + second)
        return channels.reshape(len(channels), -1, n)

    def _magnitudes(self, spectra: Array, level: int, scale: int) -> Array:
        """|signal * psi| at level `scale`, for each angle and, within it, each signal."""
        filtered = self.wavelets[level, scale].filter(spectra)
        parts = _on_both_axes(self.hartley[scale], filtered).reshape(*filtered.shape[:2], 2, -1)
        squares = np.einsum("rcps,rcps->rcs", parts, parts)
        return np.sqrt(squares, out=squares)

    def _averages(self, signals: Array, level: int) -> Array:
        """signal * phi, as (position, signal)."""
        return _on_both_axes(self.windows[level], signals).reshape(-1, signals.shape[2])


_filter_bank = cache(_FilterBank)


class _Wavelets:
    """One scale's wavelets, which take a signal of `side` points to `coarse_side` points.

    Subsampling adds up the frequencies f that lie `coarse_side` apart. Along each axis, filtering
    gives c[f] even[f] + i c[-f] odd[f], for the signal's Hartley coefficients c and the even and
    odd parts of the filter's Fourier transform.
    """

    def __init__(self, spectra: Floats, side: int, coarse_side: int) -> None:
        aliases = np.arange(side).reshape(-1, coarse_side).T
        signed = np.stack([aliases, -aliases % side], axis=1)
        rows, columns = signed[:, None, :, :, None, None], signed[None, :, None, None]
        self.sources = (rows * side + columns).reshape(coarse_side, coarse_side, -1)
        band = spectra[np.ix_(_frequencies(side), _frequencies(side))] / side**2
        even_odd = np.array([[1, 1], [1j, -1j]]) / 2
        weights = np.einsum("ps,qt,rcsatbw->rcwpaqb", even_odd, even_odd, band[rows, columns])
        weights = np.concatenate([weights.real, weights.imag], axis=2)
        self.weights = np.ascontiguousarray(weights.reshape(*weights.shape[:3], -1), np.float32)

    def filter(self, spectra: Array) -> Array:
        """The coarse coefficients of each real part, then of each imaginary part."""
        gathered = spectra.reshape(-1, spectra.shape[2]).take(self.sources, axis=0)
        return (self.weights @ gathered).reshape(*self.sources.shape[:2], -1)


def _on_both_axes(matrix: Array, signals: Array) -> Array:
    """`matrix @ signal @ matrix.T` for each signal."""
    side, _, count = signals.shape
    return matrix @ (matrix @ signals.reshape(side, -1)).reshape(-1, side, count)


def _unwrapped(padded: int) -> Ints:
    """The offsets that a circular convolution takes for each pixel, as (turn, pixel)."""
    return np.arange(-2 * padded, 3 * padded).reshape(-1, padded)


def _frequencies(side: int) -> Ints:
    """The signed frequencies of a transform of `side` points, which index any longer one too."""
    return np.rint(fftfreq(side) * side).astype(int)


def _morlet_spectra(padded: int, scale: int, angles: int) -> Floats:
    """The wavelets' Fourier transforms, which are real, as (row, column, angle)."""
    width, frequency, slant = _WIDTH * 2**scale, _FREQUENCY / 2**scale, 4 / angles
    directions = ((angles - 2) // 2 - np.arange(angles)) * np.pi / angles
    cos, sin = np.cos(directions), np.sin(directions)
    envelope = np.zeros((padded, padded, angles))
    wave = np.zeros_like(envelope, complex)
    for rows, columns in product(_unwrapped(padded)[..., None], repeat=2):
        along, across = rows[:, None] * cos + columns * sin, columns * cos - rows[:, None] * sin
        gaussian = np.exp(-(along**2 + (slant * across) ** 2) / (2 * width**2))
        envelope += gaussian
        wave += gaussian * np.exp(1j * frequency * along)
    wavelets = wave - envelope * wave.sum(axis=(0, 1)) / envelope.sum(axis=(0, 1))
    return fft2(wavelets, axes=(0, 1)).real * slant / (2 * np.pi * width**2)


def _window(padded: int, side: int, scales: int) -> Array:
    """Along one axis of `side` points: convolve with phi, subsample, and drop the margins."""
    width = _WIDTH * 2 ** (scales - 1)
    gaussian = np.exp(-(_unwrapped(padded) ** 2) / (2 * width**2)).sum(axis=0)
    frequencies = _frequencies(side)
    spectrum = fft(gaussian / gaussian.sum()).real[frequencies]
    centres = np.arange(0, side, (side << scales) // padded)[1:-1]
    offsets = centres[:, None, None] - np.arange(side)[:, None]
    return (np.cos(2 * np.pi * offsets * frequencies / side) @ spectrum / side).astype(np.float32)
