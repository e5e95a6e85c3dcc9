"""What `cluster` or `assign` found, for the terminal and as a page, from its stored result."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from colorsys import hls_to_rgb
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.auto.verdict import DETAILS
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.previews import SHOWN_BY_CLUSTER, SHOWN_SEGMENTS, shown_samples
from lglrr_cli.report.columns import telling_columns, traits
from lglrr_cli.report.pages import picture_uri, render
from lglrr_cli.report.timeline import bars, clock, segment_lines
from lglrr_cli.samples import UNLABELLED
from lglrr_cli.support.words import counted, listing

_MOST_CLUSTERS = 200
_VERDICTS = {
    "clear": "clear structure",
    "weak": "weak structure: check the clusters before you use them",
    "none": "no structure found: do not trust these clusters",
}
_COLOURS = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "332288", "999933")
_NO_CLUSTER = "dde2e8"
# Pictures with fewer pixels a side gain nothing from a large tile.
_LARGE_PICTURE = 64


class _Picture(NamedTuple):
    uri: str
    name: str
    caption: str
    link: str


@dataclass(frozen=True)
class _Group:
    """A cluster, the skipped samples, or the outliers. Of the samples shown, `members` has the
    names with a remark, and `thumbnails` any pictures. `dots` is an SVG path or empty."""

    label: int | None
    size: int
    classes: str
    members: list[tuple[str, str]]
    thumbnails: list[_Picture]
    dots: str
    middle: tuple[float, float] | None
    traits: list[str]


def verdict(results: Results) -> list[tuple[str, str]]:
    """The verdict and then its explanation, as topics and lines; nothing if the fit gave none."""
    row = results.table.iloc[0]
    lines = [("verdict", _VERDICTS[row["structure_"]])] if pd.notna(row.get("structure_")) else []
    if explanation := results.cell(row["cell"]).get("explanation"):
        lines += zip(explanation["topics"], explanation["lines"], strict=True)
    return lines


def findings(results: Results) -> Iterator[tuple[str, str]]:
    """A topic and a line of text for each other thing that there is to say."""
    row = results.table.iloc[0]
    cell = results.cell(row["cell"])
    chosen = [f"{key}={row[key + '_']}" for key in ("p", "C") if key + "_" in row]
    if model := results.provenance.get("model"):
        chosen.append(f"from {model}")
    yield "method", f"{', '.join([row['method'], *chosen])} ({row['seconds']:.1f} s)"
    sizes = _sizes(results, cell["labels"]).tolist()
    if model:
        counts = [f"{size:,} to cluster {label}" for label, size in enumerate(sizes) if size]
        yield "assigned", listing(counts, 20) or "none"
    else:
        yield "found", f"{counted(len(sizes), 'cluster')}, of {listing(sizes, 20)} samples"
    if "segments" in cell:
        yield from segment_lines(cell, results.data(row["data"]))
    if "outliers" in cell and (count := int(cell["outliers"].sum())):
        names = results.data(row["data"])["names"][shown_samples(cell)[1]]
        yield "outliers", f"{counted(count, 'sample')}, worst first: {', '.join(names[:5])}"
    if pd.notna(row["accuracy"]):
        yield "scores", "accuracy {accuracy:.1%}, NMI {nmi:.3f}, ARI {ari:.3f}".format(**row)


def cluster_page(results: Results, labels_name: str) -> str:
    row = results.table.iloc[0]
    data, cell = results.data(row["data"]), results.cell(row["cell"])
    sizes = _sizes(results, cell["labels"])
    found = np.flatnonzero(sizes)
    largest = np.sort(found[np.argsort(-sizes[found], kind="stable")[:_MOST_CLUSTERS]]).tolist()
    pictures, stored = _pictures(data), data.get("pictures", {})
    groups = list(_groups(largest, sizes, cell, data, pictures))
    return render(
        "cluster.html",
        name=results.name,
        out=labels_name,
        n_samples=len(cell["labels"]),
        n_clusters=len(found),
        n_left_out=len(found) - len(largest),
        structure=row["structure_"] if pd.notna(row.get("structure_")) else None,
        verdict=[line for line in verdict(results) if line[0] not in DETAILS],
        details=[line for line in verdict(results) if line[0] in DETAILS],
        facts=[
            *(("read", note) for note in data["notes"]),
            *(fact for fact in findings(results) if fact[0] != "scenes"),
        ],
        colour=_colour,
        bars=bars(cell, data) if "segments" in cell else [],
        n_segments=len(cell["segments"]["cluster"]) if "segments" in cell else 0,
        most_segments=SHOWN_SEGMENTS,
        pixel_map=_pixel_map(cell["labels"], data["grid"]) if "grid" in data else None,
        pictures=pictures,
        are_large="traces" in data or np.max(stored.get("sides", 0)) > _LARGE_PICTURE,
        channels=data["traces"]["channels"].tolist() if "traces" in data else [],
        lacks_links="" in stored.get("links", ()),
        columns=telling_columns(data["columns"], sizes) if "columns" in data else [],
        is_ordered="typical" in cell,
        clusters=groups[: len(largest)],
        others=groups[len(largest) :],
    )


def _sizes(results: Results, labels: Ints) -> Ints:
    return np.bincount(labels[labels >= 0], minlength=results.table["n_clusters_"].iloc[0])


def _colour(label: int) -> str:
    """Past the first, which suit colour-blind readers, hues follow by the golden angle."""
    if label < len(_COLOURS):
        return f"#{_COLOURS[label] if label >= 0 else _NO_CLUSTER}"
    rgb = hls_to_rgb(label * 0.382 % 1, (0.3, 0.72, 0.5)[label % 3], 0.7)
    return f"#{bytes(round(255 * part) for part in rgb).hex()}"


def _pixel_map(labels: Ints, grid: Ints) -> str:
    palette = [list(bytes.fromhex(_colour(label)[1:])) for label in range(-1, labels.max() + 1)]
    return picture_uri(np.array(palette, np.uint8)[labels.reshape(grid) + 1])


def _pictures(data: dict[str, Any]) -> dict[int, _Picture]:
    """By sample: the real pictures, the traces of sequences, or the pixels that were clustered."""
    if stored := data.get("pictures", {}):
        index, files = stored["index"], np.split(stored["bytes"], stored["ends"][:-1])
        uris = [_file_uri(file.tobytes()) for file in files]
    elif traces := data.get("traces"):
        index, uris = traces["index"], [_traces_uri(levels) for levels in traces["levels"]]
    else:
        index = data.get("thumbnail_index", ())
        uris = [picture_uri(pixels) for pixels in data.get("thumbnails", ())]
    pictures = {}
    for i, uri, link in zip(index, uris, stored.get("links", [""] * len(uris)), strict=True):
        name = data["names"][i]
        caption = _caption(name)
        if "seconds" in data:
            start = data["seconds"][i, 0]
            caption = f"{_caption(name.rpartition('#')[0])} {clock(start)}"
            link = f"{link}#t={start}" if link else ""
        pictures[int(i)] = _Picture(uri, name, caption, link)
    return pictures


def _file_uri(file: bytes) -> str:
    kind = {b"\x89PNG": "png", b"RIFF": "webp", b"<svg": "svg+xml"}.get(file[:4], "jpeg")
    return f"data:image/{kind};base64,{b64encode(file).decode()}"


def _traces_uri(levels: Array) -> str:
    """A drawing with each channel in a lane of its own, on a square of 400."""
    (n_points, n_channels), paths = levels.shape, []
    heights = 400 / n_channels * (np.arange(n_channels) + 0.95 - 0.9 * levels / 255)
    across = np.linspace(0, 400, n_points)
    for channel, trace in enumerate(heights.T):
        points = " ".join(f"{x:.0f} {y:.0f}" for x, y in zip(across, trace, strict=True))
        paths.append(f'<path stroke="{_colour(channel)}" d="M{points}"/>')
    style = 'viewBox="0 0 400 400" fill="none" stroke-width="3" stroke-linejoin="round"'
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" {style}>{"".join(paths)}</svg>'
    return _file_uri(drawing.encode())


def _groups(
    clusters: list[int],
    sizes: Ints,
    cell: dict[str, Any],
    data: dict[str, Any],
    pictures: dict[int, _Picture],
) -> Iterator[_Group]:
    """These clusters, then the outliers and the skipped samples if there are any."""
    labels, names = cell["labels"], data["names"]
    places = dict(zip(data.get("map_index", ()), data.get("map", ()), strict=True))
    typical, worst = shown_samples(cell)

    def remark(i: int) -> str:
        if labels[i] < 0 or "confidence" not in cell:
            return ""
        return f"cluster {labels[i]}, confidence {cell['confidence'][i]:.2f}"

    def group(label: int | None, members: Ints, shown: Ints) -> _Group:
        classes = Counter(data["truth"][members].tolist() if "truth" in data else ())
        del classes[UNLABELLED]
        dots = [50 + 92 * places[i] for i in members if i in places]  # On a map of 100 by 100.
        has_traits = "columns" in data and label is not None and label >= 0
        return _Group(
            label,
            len(members),
            listing([f"{name} ({count:,})" for name, count in classes.most_common()], 4),
            [(names[i], remark(i)) for i in shown],
            [pictures[i] for i in shown if i in pictures],
            "".join(f"M{x:.1f} {y:.1f}h0" for x, y in dots),
            tuple(np.median(dots, axis=0).round(1)) if dots else None,
            traits(data["columns"], sizes, label or 0) if has_traits else [],
        )

    for label in clusters:
        yield group(label, np.flatnonzero(labels == label), typical[labels[typical] == label])
    if len(worst):
        yield group(None, np.flatnonzero(cell["outliers"]), worst)
    if len(skipped := np.flatnonzero(labels < 0)):
        yield group(-1, skipped, skipped[: SHOWN_BY_CLUSTER[1]])


def _caption(name: str) -> str:
    """The end of the name without folders and suffix, which is where names differ."""
    stem = re.sub(r".*/|\.[A-Za-z]\w{2,3}$", "", name)
    return stem if len(stem) <= 10 else f"…{stem[-9:]}"
