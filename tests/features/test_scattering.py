import tracemalloc

import numpy as np
import pytest
from PIL import Image

from lglrr_cli.errors import InputError
from lglrr_cli.features import Features, Scattering
from lglrr_cli.samples import Samples, row_numbers


def pictures(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def kymatio(X, scales=3, angles=8):
    frontend = pytest.importorskip("kymatio.scattering2d.frontend.numpy_frontend")
    return frontend.ScatteringNumPy2D(scales, X.shape[1:], angles)(X.astype(float))


@pytest.mark.parametrize(("size", "scales", "angles"), [(32, 3, 8), (21, 2, 5), (12, 1, 4)])
def test_every_channel_is_kymatios(size, scales, angles):
    X = pictures(2, size, size)
    expected = kymatio(X, scales, angles)
    found = Scattering(size, scales, angles, normalize=False).transform(X)
    # Kymatio's filters take 3.1415 for pi, which makes a second-order channel 9e-5 larger.
    np.testing.assert_allclose(found.reshape(expected.shape), expected, rtol=2e-4)


def test_by_default_any_size_is_resized_bilinearly_and_each_channel_peaks_at_one():
    X = [pictures(28, 28), pictures(90, 50) - 200.0]
    resized = [Image.fromarray(np.float32(x)).resize((32, 32), Image.BILINEAR) for x in X]
    expected = kymatio(np.array(resized))
    expected /= np.abs(expected).max(axis=(2, 3), keepdims=True)
    found = Scattering().transform(X)
    assert (found.dtype, found.shape) == (np.float32, (2, 217 * 16))
    np.testing.assert_allclose(found, expected.reshape(2, -1), atol=1e-5)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_change_nothing(unit):
    X = pictures(1, 32, 32)
    np.testing.assert_allclose(Scattering().transform(X * unit), Scattering().transform(X), 1e-4)


def test_rounding_error_is_not_scaled_up():
    nearly_flat = 0.1 + pictures(28, 28) * 1e-19
    stripes = np.tile(pictures(28), (28, 1))
    X = np.array([np.zeros((28, 28)), nearly_flat, stripes])
    black, flat, striped = Scattering().transform(X).reshape(3, 217, 16)
    assert not black.any()
    assert (flat[0] == 1).all()
    assert not flat[1:].any()
    # One of the eight angles runs across the stripes.
    assert (striped[1:25].max(axis=1) == 0).sum() == 3


def test_each_frame_of_a_set_is_a_picture_by_itself():
    frames = pictures(30, 10, 14)
    features = Features.parse("scattering")
    sets = features.fit(Samples([frames[:3], frames[3:]], "sets", row_numbers(2))).samples
    assert features.dimension_after((3, 10, 14), "sets") == 3472
    np.testing.assert_allclose(np.concatenate(sets.data), Scattering().transform(frames), 1e-4)


def test_memory_beyond_the_output_does_not_grow_with_the_pictures():
    def extra_bytes(X):
        tracemalloc.start()
        output = Scattering().transform(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - output.nbytes

    few, many = extra_bytes(pictures(30, 28, 28)), extra_bytes(pictures(300, 28, 28))
    assert many < few + 500_000


def test_what_does_not_suit_is_refused():
    with pytest.raises(InputError, match="put it after grey"):
        Scattering(input="images").transform(pictures(2, 8, 8, 3))
    with pytest.raises(InputError, match="needs a size of 16 or more"):
        Scattering(8, scales=4).transform(pictures(2, 8, 8))


@pytest.mark.parametrize("kind", ["images", "sets"])
def test_many_pictures_are_scattered_once(monkeypatch, kind):
    calls, scatter = [], Scattering.apply
    monkeypatch.setattr(Scattering, "apply", lambda *given: calls.append(1) or scatter(*given))

    def rows(X, angles=2):
        data = [X[:2], X[2:]] if kind == "sets" else X
        features = Features.parse({"scattering": {"size": 8, "angles": angles}})
        return list(features.fit(Samples(data, kind, row_numbers(len(data)))).samples.data)

    X = pictures(2000, 8, 8)
    first, again = rows(X), rows(X.copy())
    assert len(calls) == 1
    assert all(np.array_equal(*pair) for pair in zip(first, again, strict=True))
    assert np.array_equal(np.vstack(again), Scattering(8, angles=2).apply_to_frames(X))
    rows(X, angles=3), rows(X[::-1])
    assert len(calls) == 3
