from pathlib import Path
from zipfile import ZipFile

import h5py
import hdf5storage
import numpy as np
import pytest
from scipy import io, sparse

from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays import files
from lglrr_cli.io.arrays.matlab import read_mat
from lglrr_cli.support import memory

RNG = np.random.default_rng(0)
X, Y = RNG.standard_normal((6, 4)), np.array([1, 1, 2, 2, 5, 5])
CLIPS = [RNG.random((length, 6, 8)) for length in (5, 7, 9)]
BASES = np.linalg.qr(RNG.standard_normal((6, 9, 2)))[0]


def save(form, **variables):
    path = Path("data." + form.split()[0])
    if form == "mat 5":
        io.savemat(path, variables)
    elif form == "mat 7.3":
        hdf5storage.savemat(str(path), variables, store_python_metadata=False)
    elif form == "npz":
        np.savez(path, **variables)
    else:
        with h5py.File(path, "w") as file:
            file.update(variables)
    return path


def cell(items):
    array = np.empty((1, len(items)), object)
    for i, item in enumerate(items):
        array[0, i] = item
    return array


@pytest.mark.parametrize("form", ["mat 5", "mat 7.3", "npz", "h5"])
@pytest.mark.parametrize("variables", [{"X": X, "y": Y}, {"fea": X.T, "gnd": Y[None]}])
def test_every_format_gives_the_same_arrays_the_same_way_round(read, form, variables):
    dataset = read(save(form, **variables))
    assert np.array_equal(dataset.samples.data, X)
    assert np.array_equal(dataset.labels, Y)


@pytest.mark.parametrize("form", ["mat 5", "mat 7.3"])
def test_cells_structs_and_text_are_alike_in_both_versions(read, form):
    clips = cell([np.moveaxis(clip, 0, -1) for clip in CLIPS])
    info = np.array([("a", "x"), ("bé", "y"), ("c", "x")], [("name", object), ("class", object)])
    path = save(form, imgdb=clips, info=info, about={"size": np.ones((2, 1))})
    assert read_mat(path)["info"][1] == {"name": "bé", "class": "y"}
    assert read_mat(path)["about"]["size"].shape == (2, 1)
    dataset = read(path)
    assert all(map(np.array_equal, dataset.samples.data, CLIPS))
    assert (dataset.samples.names, dataset.labels.tolist()) == (["a", "bé", "c"], ["x", "y", "x"])


def test_sparse_matrices(read):
    sparse.save_npz("s.npz", sparse.csr_array(X))
    for path in "s.npz", save("mat 5", fea=sparse.csc_array(X)):
        assert np.array_equal(read(path).samples.data.toarray(), X)


def test_a_sparse_matrix_is_turned_and_trimmed_as_a_dense_one(read):
    turned = read(save("mat 5", fea=sparse.csc_array(X.T), gnd=Y)).samples
    assert turned.data.format == "csr"
    assert np.array_equal(turned.data.toarray(), X)
    sparse.save_npz("s.npz", sparse.coo_array(np.c_[Y, X]))
    dataset = read("s.npz", truth="1")
    assert np.array_equal(dataset.samples.data.toarray(), X)
    assert dataset.labels.tolist() == Y.tolist()
    sparse.save_npz("s.npz", sparse.csr_array(np.where(X[3, 2] == X, np.inf, X)))
    with pytest.raises(InputError, match=r"sample 3 \(infinity at \[2\]"):
        read("s.npz")


def test_several_candidates_are_listed_and_a_key_picks_one(read):
    path = save("npz", train=X, test=X[:3])
    with pytest.raises(InputError, match=r"train \(6 x 4\), test \(3 x 4\)"):
        read(path)
    assert len(read(path, key="test").samples) == 3


@pytest.mark.parametrize(
    ("form", "key", "own", "other"),
    [("h5", "/train/X", "train/y", "test/labels"), ("npz", "x_train", "y_train", "test_labels")],
)
def test_classes_come_only_from_the_part_that_is_read(read, form, key, own, other):
    variables = {key: X, "test_x": X[:4], other: Y[:4]}
    dataset = read(save(form, **variables), key=key)
    assert np.array_equal(dataset.samples.data, X)
    assert dataset.labels is None
    assert np.array_equal(read(save(form, **variables, **{own: Y}), key=key).labels, Y)


def test_the_readings_on_offer_follow_the_truth(read):
    with pytest.raises(InputError, match="--as images for 6 images of 3 x 5"):
        read(save("mat 5", X=RNG.random((3, 5, 6)), y=Y))


def test_a_key_pattern_gives_sets_of_any_length_in_natural_order(read):
    samples = read(save("npz", c10=CLIPS[2], c2=CLIPS[1], c1=CLIPS[0]), key="c*").samples
    assert samples.names == ["c1", "c2", "c10"]
    assert all(map(np.array_equal, samples.data, CLIPS))


@pytest.mark.parametrize("stored", [BASES, BASES.astype(">f4"), BASES.mT, BASES.transpose(1, 2, 0)])
def test_orthonormal_slices_are_bases(read, stored):
    np.save("b.npy", stored)
    samples = read("b.npy").samples
    assert samples.kind == "bases"
    assert np.allclose(samples.data, BASES)


def test_another_3d_array_is_ambiguous_unless_the_method_decides(read):
    np.save("a.npy", CLIPS[0])
    with pytest.raises(InputError, match=r"--as images for 5 images.*--as sets for 5 sets of 6"):
        read("a.npy")
    assert read("a.npy", Purpose(("sets", "bases"))).samples.kind == "sets"
    assert read("a.npy", as_="vectors").samples.data.shape == (5, 48)


def test_matlab_order_of_sets(read):
    sets = RNG.random((6, 5, 7, 8))
    assert np.array_equal(read(save("mat 5", X=sets.transpose(2, 3, 1, 0), y=Y)).samples.data, sets)


def test_colour_arrays_are_cropped_and_reduced(read):
    np.save("a.npy", np.stack([CLIPS[0]] * 3, axis=-1))
    data = read("a.npy", crop=[0, 4, 2, 8], size=[2, 3]).samples.data
    assert np.allclose(data, CLIPS[0][:, :4, 2:].reshape(5, 2, 2, 3, 2).mean((2, 4)))


def test_a_window_cuts_a_stack_of_frames(read):
    np.save("a.npy", CLIPS[2])
    samples = read("a.npy", window=3, frames="1:").samples
    assert np.array_equal(samples.data, CLIPS[2][1:7].reshape(2, 3, 6, 8))
    assert samples.names == ["1..3", "4..6"]


def test_a_column_of_an_array_as_truth(read):
    np.save("a.npy", np.c_[X, Y])
    dataset = read("a.npy", truth=-1)
    assert np.array_equal(dataset.samples.data, X)
    assert np.array_equal(dataset.labels, Y)


def test_a_square_mat_needs_its_direction(read):
    path = save("mat 5", fea=X[:4])
    with pytest.raises(InputError, match="rows or columns"):
        read(path)
    assert np.array_equal(read(path, transpose=True).samples.data, X[:4].T)


def test_infinity_is_refused_by_place_or_skipped(read):
    np.save("a.npy", np.where(X[2, 1] == X, np.inf, X))
    with pytest.raises(InputError, match=r"sample 2 \(infinity at \[1\]"):
        read("a.npy")
    assert read("a.npy", skip_bad=True).samples.unusable == {2: "infinity at [1]"}


def test_pickles_are_refused(read):
    np.save("a.npy", cell(CLIPS))
    for path in "a.npy", save("npz", X=cell(CLIPS)):
        with pytest.raises(InputError, match="pickled"):
            read(path)


@pytest.mark.parametrize("form", ["mat 5", "mat 7.3", "npz", "h5"])
def test_a_truncated_file_is_refused(read, form):
    path = save(form, X=X)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=f"cannot read {path}"):
        read(path)


def test_an_array_too_large_for_memory_is_refused_unread(read):
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("X", (10**7, 10**6), "f8", chunks=(10, 10))
    with pytest.raises(InputError, match="GB of memory"):
        read("huge.h5")


@pytest.mark.parametrize("form", ["text", "categorical", "nullable"])
def test_a_huge_vector_is_read_only_on_request_and_then_refused(read, form):
    with h5py.File(save("h5", X=X), "a") as file:
        if form == "text":
            file.create_dataset("label", (2 * 10**4,), "S1000000000")
        else:
            group = file.create_group("label")
            group.attrs["encoding-type"] = form
            for part in ("codes", "categories") if form == "categorical" else ("values", "mask"):
                group.create_dataset(part, (10**13,), "i8")
    assert np.array_equal(read("data.h5", key="X").samples.data, X)
    for truth in "label", "./data.h5":
        with pytest.raises(InputError, match="of memory"):
            read("data.h5", key="X", truth=truth)


def test_the_declared_parts_of_a_sparse_matrix_must_fit_in_memory(read):
    with h5py.File(save("h5", data=[1.0], indptr=[0, 1, 1], shape=[2, 3]), "a") as file:
        file.create_dataset("indices", (10**13,), "i8")
    sparse.save_npz("s.npz", sparse.coo_array(([1.0], ([0], [0])), shape=(10**13, 3)))
    for path in "data.h5", "s.npz":
        with pytest.raises(InputError, match="of memory"):
            read(path)


def test_an_npz_that_declares_more_than_it_holds_is_refused(read):
    with ZipFile("a.npz", "w") as zipped, zipped.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="cut short"):
        read("a.npz")


@pytest.mark.parametrize("form", ["mat 5", "mat 7.3", "npz"])
def test_a_large_compressed_variable_is_read_only_on_request(read, monkeypatch, form):
    large, path = np.zeros((500, 400)), "data." + form.split()[0]
    if form == "npz":
        np.savez_compressed(path, X=X, y=Y, other=large)
    elif form == "mat 5":
        io.savemat(path, {"X": X, "y": Y, "other": cell([large, large])}, do_compression=True)
    else:
        save(form, X=X, y=Y, other=cell([large, large]))
    monkeypatch.setattr(memory, "process_memory", lambda: large.nbytes)
    monkeypatch.setattr(files, "LARGE_BYTES", large.nbytes)
    assert np.array_equal(read(path, key="X").labels, Y)
    with pytest.raises(InputError, match=f"{path} would take"):
        read(path, key="other")


def test_a_setting_without_effect_is_refused(read):
    with pytest.raises(InputError, match="size has no effect"):
        read(save("npz", X=X), size=8)


@pytest.mark.parametrize("form", ["mat 7.3", "h5"])
def test_hdf5_is_read_without_taking_a_lock(read, form):
    fcntl = pytest.importorskip("fcntl")
    path = save(form, X=X)
    # Asking for a lock now fails, as it does on a file system without locks.
    with path.open("rb") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        assert np.array_equal(read(path).samples.data, X)


def test_features_are_left_to_the_caller(read):
    assert np.array_equal(read(save("npz", X=X), features=["ones"]).samples.data, X)


def test_pictures_of_mixed_sizes_get_the_default_size(read):
    path = save("npz", c1=np.full((5, 6, 3), 2.0), c2=np.full((9, 7, 3), 4.0))
    data = read(path, key="c*").samples.data
    assert data.shape == (2, 32, 32)
    assert data.mean((1, 2)) == pytest.approx([2, 4])
