"""Sequences as people have them give the same sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lglrr_cli.errors import InputError

RNG = np.random.default_rng(0)
MIXES = RNG.normal(size=(2, 2, 5))
SERIES = [RNG.normal(size=(n, 2)) @ MIXES[i % 2] for i, n in enumerate([9, 7, 8, 9, 6, 7])]
PADDED = np.array([np.r_[one, np.full((9 - len(one), 5), np.nan)] for one in SERIES])
CLASSES = ["walk", "run"] * 3
TABLES = [pd.DataFrame(one, columns=list("abcde")) for one in SERIES]
LONG = pd.concat(
    table.assign(trial=10 + i, time=np.arange(len(table)) ** 1.1, label=CLASSES[i])
    for i, table in enumerate(TABLES)
).reset_index(drop=True)
METHOD = ["--method=glrr-f", "--set=p=2"]


def assert_series(dataset, expected=SERIES):
    assert dataset.samples.kind == "sets"
    for found, wanted in zip(dataset.samples.data, expected, strict=True):
        np.testing.assert_allclose(found, wanted)


def write_folder(root="takes", **options):
    for i, table in enumerate(TABLES):
        Path(root, CLASSES[i]).mkdir(parents=True, exist_ok=True)
        table.to_csv(Path(root, CLASSES[i], f"{i}.csv"), **options)
    return root


@pytest.mark.parametrize(
    ("stored", "settings"),
    [
        (PADDED, {"as_": "sets"}),
        (np.array([np.roll(one, np.isnan(one[:, 0]).sum(), 0) for one in PADDED]), {"as_": "sets"}),
        (PADDED.mT, {"frames_axis": -1}),
        (PADDED.swapaxes(0, 1), {"frames_axis": 0, "axis": 1}),
        (PADDED.transpose(1, 2, 0), {"frames_axis": 0, "transpose": True}),
    ],
)
def test_a_padded_array_with_time_along_any_axis(read, stored, settings):
    np.save("a.npy", stored)
    assert_series(read("a.npy", **settings))


def test_frames_axis_among_separate_arrays_and_its_faults(read):
    np.savez("a.npz", *(one[:6].T for one in SERIES))
    assert_series(read("a.npz", key="arr_*", frames_axis=0), [one[:6].T for one in SERIES])
    np.save("a.npy", PADDED)
    for settings, message in [
        ({"frames_axis": 0}, "give --axis"),
        ({"frames_axis": 3}, "has no axis 3"),
        ({"frames_axis": 1, "as_": "images"}, "frames_axis has no effect"),
    ]:
        with pytest.raises(InputError, match=message):
            read("a.npy", **settings)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"header": False}])
def test_a_folder_with_a_table_for_each_recording(read, options):
    dataset = read(write_folder(**options))
    assert_series(dataset, [*SERIES[1::2], *SERIES[::2]])
    assert dataset.samples.names[0] == "run/1.csv"
    assert dataset.labels.tolist() == sorted(CLASSES)


def test_a_folders_columns_are_matched_by_title_and_its_truth_is_no_recording(read):
    root = write_folder(index=False)
    TABLES[1][list("edabc")].to_csv("takes/run/1.csv", index=False)
    Path("takes/truth.csv").write_text(
        "name,class\n" + "".join(f"{i},{i // 2}\n" for i in range(6))
    )
    dataset = read(root, truth="truth.csv")
    assert_series(dataset, [*SERIES[1::2], *SERIES[::2]])
    assert dataset.labels.tolist() == [0, 1, 2, 0, 1, 2]
    with pytest.raises(InputError, match=r"truth\.csv in takes has other columns"):
        read(root)
    Path("takes/run/1.csv").write_text("a,b,c,d,e\n1,2,3,4,5.5\n1,2x,3,4,5\n2,2,3,4,1\n")
    with pytest.raises(InputError, match=r"run/1\.csv, row 3, column b holds '2x'"):
        read(root, truth="truth.csv")


@pytest.mark.parametrize("settings", [{"as_": "sets"}, {"recording": "trial"}])
def test_a_long_table_in_any_order(read, settings):
    for table in LONG, LONG.sort_values(["time", "trial"]), LONG.sort_values(["trial", "a"]):
        table.to_csv("long.csv", index=False)
        dataset = read("long.csv", **settings)
        assert_series(dataset)
        assert (dataset.samples.names[1], dataset.labels.tolist()) == ("11", CLASSES)


def test_the_time_of_one_recording_is_no_feature(read):
    LONG[:8].drop(columns="trial").to_csv("one.csv", index=False)
    assert_series(read("one.csv", window=4), [SERIES[0][:4], SERIES[0][4:8]])


@pytest.mark.parametrize(("frames", "expected"), [(None, "aabbbbaa"), ("-6:", "abbbaa")])
def test_a_window_has_the_class_of_its_own_frames(read, frames, expected):
    table = pd.DataFrame(RNG.normal(size=(16, 3)), columns=list("uvw"))
    table.assign(trial=np.arange(16) // 8, label=list("aaaabbbbbbbbaaaa")).to_csv("long.csv")
    dataset = read("long.csv", recording="trial", window=2, frames=frames)
    assert "".join(dataset.labels) == expected


def test_several_columns_may_name_a_recording(read):
    LONG.assign(subject=LONG.trial // 2, trial=LONG.trial % 2).to_csv("long.csv")
    with pytest.raises(InputError, match=r"give --recording .* such as trial, subject"):
        read("long.csv", as_="sets")
    dataset = read("long.csv", recording="subject,trial")
    assert_series(dataset)
    assert dataset.samples.names[:3] == ["5/0", "5/1", "6/0"]


def test_a_model_keeps_the_frames_axis(assigned):
    np.save("all.npy", PADDED.mT)
    np.save("one.npy", SERIES[0].T)
    before, after = assigned("all.npy", "one.npy", "--frames-axis=-1", *METHOD)
    pd.testing.assert_frame_equal(after, before[:1])


def test_a_model_keeps_the_recordings_column(assigned):
    LONG.rename(columns={"trial": "who"}).to_csv("all.csv", index=False)
    LONG.rename(columns={"trial": "who"})[:16][::-1].to_csv("two.csv", index=False)
    before, after = assigned("all.csv", "two.csv", "--recording=who", *METHOD)
    pd.testing.assert_frame_equal(after, before.loc[[11, 10]])


def test_a_model_of_a_folder_takes_one_recording(assigned):
    before, after = assigned(write_folder(), "takes/run/1.csv", *METHOD)
    assert after.values.tolist() == before[:1].values.tolist()


def test_a_folders_faulty_tables_are_refused_together_or_skipped(read):
    root = write_folder(index=False)
    Path("takes/run/1.csv").write_text("")
    Path("takes/walk/0.csv").write_text("a,z\n1,2\n3,4\n")
    with pytest.raises(InputError, match=r"(?s)1\.csv is empty.*0\.csv .*other columns.*skip-bad"):
        read(root)
    dataset = read(root, skip_bad=True)
    assert [dataset.samples.names[i] for i in dataset.samples.unusable] == [
        "run/1.csv",
        "walk/0.csv",
    ]
    usable = dataset.samples.take(dataset.samples.usable)
    assert_series(replace(dataset, samples=usable), [SERIES[i] for i in (3, 5, 2, 4)])
    with pytest.warns(UserWarning, match=r"left out: .*1\.csv is empty"):
        assert len(read(root, skip_bad=True, as_="vectors").samples) == 30


@pytest.mark.parametrize("settings", [{"as_": "images"}, {"size": 8}])
def test_a_setting_for_pictures_picks_them_among_many_tables(read, write_image, settings):
    root = write_folder()
    write_image("takes/a.png")
    assert read(root, **settings).samples.names == ["a.png"]


def test_a_clock_that_restarts_does_not_shuffle_recordings_together(read):
    LONG.assign(trial=LONG.trial // 2).to_csv("long.csv", index=False)
    with pytest.raises(InputError, match="time goes back and repeats itself in recording 5"):
        read("long.csv", recording="trial")
    pairs = [np.vstack(SERIES[i : i + 2]) for i in (0, 2, 4)]
    assert_series(read("long.csv", recording="trial", ignore="time"), pairs)


def test_a_column_of_categories_is_not_taken_to_name_recordings(read):
    LONG.drop(columns="trial").rename(columns={"label": "gait"}).to_csv("long.csv", index=False)
    with pytest.raises(InputError, match="give --recording"):
        read("long.csv", as_="sets")
