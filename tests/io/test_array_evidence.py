"""Which axis holds the samples, views, and the pixels of a cube."""

from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import io, sparse
from scipy.spatial.distance import pdist
from spectral.io import envi

from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.matlab import read_mat

RNG = np.random.default_rng(0)
Y = np.repeat([1, 2, 3], 8)
X = 5 * np.eye(3).repeat(2, axis=1)[Y - 1] + RNG.normal(0, 0.1, (24, 6))
VIEWS = [X[:, :2], 1000 * X[:, 2:5], X[:, 1:] + 50]
CUBE, MAP = X.reshape(3, 8, 6), np.where(np.arange(24) % 4, Y, 0).reshape(3, 8)


def mat(name="data.mat", **variables):
    io.savemat(name, variables)
    return name


def cell(items):
    array = np.empty((len(items), 1), object)
    for i, item in enumerate(items):
        array[i, 0] = item
    return array


def joined(views):
    """Each over its spread, here from the distances between its samples."""
    return np.hstack([v / (np.sqrt(pdist(v, "sqeuclidean").sum()) / len(v)) for v in views])


@pytest.mark.parametrize(
    ("key", "values", "are_classes"),
    [("labelOfEachFrame", Y, True), ("s", Y, False), ("files", np.arange(24), False)],
)
def test_a_vector_of_any_name_shows_the_samples_axis(read, key, values, are_classes):
    dataset = read(mat(A=X.T, sizes=[8, 8, 8], **{key: values}))
    assert np.array_equal(dataset.samples.data, X)
    assert (dataset.labels is not None) == are_classes


@pytest.mark.parametrize(
    "vector",
    [
        {"wavelengths": np.arange(400, 406)},
        {"featureKind": [1, 1, 1, 2, 2, 2]},
        {"mu": X[0]},
        {"mask": [0, 1, 1, 0, 1, 1]},
    ],
)
def test_a_vector_about_the_features_turns_nothing(read, vector):
    assert np.array_equal(read(mat(A=X, **vector)).samples.data, X)


@pytest.mark.parametrize("vectors", [{"a": Y, "b": [1, 1, 1, 2, 2, 2]}, {"names": np.arange(6)}])
def test_vectors_that_leave_the_axis_open_are_refused_with_the_readings(read, vectors):
    path = mat(A=X, **vectors)
    with pytest.raises(InputError, match=r"--axis 0 for 24 samples.*--axis 1 for 6 samples"):
        read(path)
    assert np.array_equal(read(path, axis=0).samples.data, X)
    assert np.array_equal(read(path, axis=-1).samples.data, X.T)


def test_samples_on_a_middle_axis(read):
    tracks = X.reshape(24, 2, 3).swapaxes(0, 1)
    np.savetxt("truth.txt", Y)
    for dataset in (
        read(mat(x=tracks, s=Y)),
        read(mat(x=tracks, y=2 * tracks, K=np.eye(3), s=Y), key="x"),
        read(mat(x=tracks), truth="truth.txt"),
        read(mat(x=tracks), axis=1),
    ):
        assert np.array_equal(dataset.samples.data, X)
    assert read("data.mat", axis=1, as_="images").samples.data.shape == (24, 2, 3)
    with pytest.raises(InputError, match="has no axis 3"):
        read("data.mat", axis=3)
    with pytest.raises(InputError, match="axis has no effect"):
        read("data.mat", axis=1, transpose=True)


@pytest.mark.parametrize(
    ("variables", "settings"),
    [
        ({"X": cell(VIEWS), "truelabel": Y}, {}),
        ({"X": cell([view.T for view in VIEWS]), "truelabel": cell([Y] * 3)}, {}),
        ({"X": cell(VIEWS)}, {"purpose": Purpose(n_clusters=3)}),
        ({"X": cell(VIEWS)}, {"as_": "vectors"}),
        ({"X": cell(VIEWS)}, {"axis": 0}),
        ({"X1": VIEWS[0], "X2": VIEWS[1], "X3": VIEWS[2], "gt": Y}, {"key": "X?"}),
    ],
)
def test_views_are_joined_and_scaled_alike(read, variables, settings):
    np.testing.assert_allclose(read(mat(**variables), **settings).samples.data, joined(VIEWS))


def test_sparse_views_stay_sparse(read):
    samples = read(mat(X=cell([sparse.csc_array(VIEWS[0]), *VIEWS[1:]]), y=Y)).samples
    np.testing.assert_allclose(samples.data.toarray(), joined(VIEWS))


def test_a_faulty_sample_spoils_no_other_of_its_view(read):
    views = [np.r_[view, np.full((1, view.shape[1]), np.nan)] for view in VIEWS]
    samples = read(mat(X=cell(views)), axis=0, skip_bad=True).samples
    np.testing.assert_allclose(samples.data[samples.usable], joined(VIEWS))


def test_a_key_picks_one_view(read):
    path = mat(X=cell([view.T for view in VIEWS]), y=Y)
    for key in "X.2", "X{2}":
        assert np.array_equal(read(path, key=key).samples.data, VIEWS[1])
    with pytest.raises(InputError, match=r"give X\.1 to X\.3"):
        read(path, key="X.0")


def test_sets_are_not_taken_for_views(read):
    with pytest.raises(InputError, match=r"vectors for 24 samples in 3 views, or --as sets for 3"):
        read(mat(X=cell(VIEWS)), Purpose(n_clusters=2))
    assert read("data.mat", as_="sets").samples.kind == "sets"
    assert read(mat(X=cell(VIEWS), y=[1, 1, 2])).samples.kind == "sets"
    assert read(mat(X=cell(VIEWS * 3))).samples.kind == "sets"


@pytest.mark.parametrize("cube", [CUBE, np.moveaxis(CUBE, -1, 0)])
def test_a_cubes_pixels_with_their_class_map(read, cube):
    np.savetxt("map.csv", MAP, "%d", ",")
    for dataset in (
        read(mat(cube=cube), as_="pixels", truth=mat("map.mat", gt=MAP)),
        read(mat(cube=cube), as_="pixels", truth="map.csv"),
        read(mat(cube=cube, gt=MAP), as_="pixels"),
    ):
        assert np.array_equal(dataset.samples.data, X)
        assert (dataset.grid, dataset.n_classes, dataset.samples.names[10]) == ((3, 8), 3, "r1c2")
        assert dataset.labels.tolist() == [str(label or "") for label in MAP.flat]


def test_a_map_of_another_shape_is_refused(read):
    with pytest.raises(InputError, match=r"class map of 3 x 8, but map.mat holds gt \(8 x 3\)"):
        read(mat(cube=CUBE), as_="pixels", truth=mat("map.mat", gt=MAP.T))
    with pytest.raises(InputError, match="--as pixels for the pixels of a cube"):
        read("data.mat")


def test_a_cube_that_ends_in_a_square_may_have_its_bands_first(read):
    cube = X.reshape(9, 4, 4)
    with pytest.raises(InputError, match="--axis 0 for 9 bands"):
        read(mat(cube=cube), as_="pixels")
    assert np.array_equal(
        read("data.mat", as_="pixels", axis=0).samples.data, cube.reshape(9, 16).T
    )


def test_unlabelled_pixels_get_a_cluster_and_count_in_no_score(lglrr):
    result = lglrr("cluster", mat(cube=CUBE, gt=MAP), "-k3", "--as=pixels", "--method=kmeans")
    assert "accuracy 100.0%, NMI 1.000, ARI 1.000" in result.output
    assert pd.read_csv("labels.csv")["cluster"].value_counts().tolist() == [8, 8, 8]


@pytest.mark.parametrize(
    ("fitted", "new", "options"),
    [
        ({"A": X.T, "s": Y}, {"A": X[:6].T}, []),
        ({"A": X.T, "s": Y}, {"A": X[:5]}, []),
        (
            {"A": X.reshape(24, 2, 3).swapaxes(0, 1), "s": Y},
            {"A": X[:2].reshape(2, 2, 3).swapaxes(0, 1)},
            [],
        ),
        ({"A": cell(VIEWS), "y": Y}, {"A": cell([view[:9] for view in VIEWS])}, []),
        ({"A": cell(VIEWS), "y": Y}, {"A": cell([view[:1] for view in VIEWS])}, []),
        (
            {"A": np.moveaxis(CUBE, -1, 0), "gt": MAP},
            {"A": np.moveaxis(CUBE[:2], -1, 0)},
            ["--as=pixels"],
        ),
    ],
)
def test_assign_reads_new_files_as_cluster_did(lglrr, fitted, new, options):
    lglrr("cluster", mat(**fitted), "-k3", "--method=kmeans", "--save-model=model.h5", *options)
    result = lglrr("assign", "model.h5", mat("new.mat", **new), "--out=new.csv")
    assert result.exit_code == 0, result.output
    # Only a sample that is read to the very same numbers gets back its own confidence.
    before, after = pd.read_csv("labels.csv"), pd.read_csv("new.csv")
    pd.testing.assert_frame_equal(after, before[: len(after)])


def test_a_3d_char_array_leaves_the_rest_of_a_v73_file_readable(read):
    hdf5storage.savemat("data.mat", {"A": X}, store_python_metadata=False)
    with h5py.File("data.mat", "a") as file:
        pages = np.array([[list(b"abc"), list(b"def")], [list(b"ghi"), list(b"jkl")]], "u2")
        file["notes"] = pages.swapaxes(1, 2)
        file["notes"].attrs["MATLAB_class"] = np.bytes_("char")
    assert read_mat(Path("data.mat"))["notes"] == ["abc", "def", "ghi", "jkl"]
    assert np.array_equal(read("data.mat").samples.data, X)


def test_bands_by_pixels_need_their_axis(read):
    path = mat(Y=X.T, lines=3, cols=8)
    with pytest.raises(InputError, match=r"--axis 1 for 24 samples \(as many as 'lines x cols'"):
        read(path)
    assert np.array_equal(read(path, axis=1).samples.data, X)
    assert np.array_equal(read(mat(A=X.T, lines=3, cols=8, y=[1, 2] * 3)).samples.data, X.T)


def test_tracks_are_among_the_readings_on_offer(read):
    with pytest.raises(InputError, match="--axis 1 for the tracks of 24 points"):
        read(mat(x=X.reshape(24, 3, 2).swapaxes(0, 1)))


@pytest.mark.parametrize("mark", [-9999, np.nan, 65535])
def test_a_cubes_margin_joins_no_cluster(lglrr, mark):
    cube = np.pad(CUBE, [(1, 0), (0, 0), (0, 0)], constant_values=mark)
    lglrr("cluster", mat(cube=cube), "-k3", "--as=pixels", "--method=kmeans")
    assert pd.read_csv("labels.csv")["cluster"].tolist() == [-1] * 8 + (Y - 1).tolist()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_an_envi_cube_and_its_map(read, interleave):
    envi.save_image("scene.hdr", CUBE, interleave=interleave, byteorder="big", ext=".dat")
    envi.save_classification("map.hdr", MAP.astype("u1"))
    for path in "scene.hdr", "scene.dat":
        dataset = read(path, truth="map.hdr")
        assert np.array_equal(dataset.samples.data, X)
        assert dataset.labels.tolist() == [str(label or "") for label in MAP.flat]
    Path("scene.dat").write_bytes(Path("scene.dat").read_bytes()[:-8])
    with pytest.raises(InputError, match="cut short"):
        read("scene.hdr")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("suffix", ["tif", "img"])
def test_the_value_that_a_file_declares_for_no_data(read, suffix):
    def write(name, array, mark):
        if suffix == "tif":
            tags = [(42113, "s", 0, mark, True)]
            tifffile.imwrite(f"{name}.tif", array, photometric=1, planarconfig=1, extratags=tags)
        else:
            envi.save_image(f"{name}.img.hdr", array, ext="", metadata={"data ignore value": mark})
        return f"{name}.{suffix}"

    cube = CUBE.copy()
    cube[0, 0] = cube[0, 1, :5] = cube[0, 2, 3] = 0.5
    write("map", np.where(MAP, MAP, 255).astype("u1"), "255")
    truth = "map.tif" if suffix == "tif" else "map.img.hdr"
    dataset = read(write("scene", cube, "0.5"), as_="pixels", truth=truth)
    assert list(dataset.samples.unusable) == [0, 1]
    assert dataset.samples.data[2, 3] == pytest.approx(X[3:, 3].mean())
    assert np.array_equal(dataset.samples.data[3:], X[3:])
    assert dataset.labels.tolist() == [str(label or "") for label in MAP.flat]
