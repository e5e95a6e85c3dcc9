"""The figures of a run. Each function gives None where the run has nothing for it to show."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from matplotlib import style

from lglrr_cli.report.figures.canvas import STYLE, Plot
from lglrr_cli.report.figures.curves import curves, score_against_time
from lglrr_cli.report.figures.examples import affinities, confusions, convergence, points
from lglrr_cli.report.figures.heat_maps import heat_maps, with_two_settings
from lglrr_cli.report.figures.ranks import ranks_over_datasets, ranks_over_draws
from lglrr_cli.report.figures.scales import MEASURES, measures_of
from lglrr_cli.report.tables.view import DatasetView

_DPI, _PAGE_DPI = 260, 150
# Without dates and versions, so that the same results give the same bytes.
_METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
# These gather other figures of a run on one data set, so its page leaves them out.
_GATHERED = ("sweeps", "heat-maps")
_MOST_LETTERS = 40


@dataclass(frozen=True)
class Drawn:
    """A figure as the page shows it. `dataset` is None if it compares the methods' ranks."""

    name: str
    dataset: str | None
    title: str
    caption: str
    png: bytes
    width: int


def write_figures(
    views: Sequence[DatasetView], folder: Path, scores: Sequence[str] = ()
) -> list[Drawn]:
    """Write each that applies as PNG and PDF, into a new `folder`."""
    folder.mkdir()
    drawn: dict[str, Drawn] = {}
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # A letter that the font lacks becomes a box, and the page's tables have the name whole.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for wanted, dataset, plot in plots(views, scores):
            names = (wanted if n == 1 else f"{wanted}-{n}" for n in count(1))
            name = next(name for name in names if name.lower() not in drawn)
            drawn[name.lower()] = _save(plot, folder / name, dataset)
    return [figure for figure in drawn.values() if figure.name not in _GATHERED]


def plots(
    views: Sequence[DatasetView], scores: Sequence[str]
) -> Iterator[tuple[str, str | None, Plot]]:
    """Each figure's name, data set and drawing. `scores` are drawn beside the usual ones."""
    is_alone = len(views) == 1
    if not is_alone and (plot := ranks_over_datasets(views[0].comparison)):
        yield "critical-difference", None, plot
    slugs = [_slug(view.dataset) for view in views]
    if len({slug.lower() for slug in slugs}) < len(slugs):
        slugs = [f"{slug}-{number}" for number, slug in enumerate(slugs, 1)]
    for view, slug in zip(views, slugs, strict=True):
        for name, plot in _of_dataset(view, scores, is_alone):
            if plot and is_alone:
                yield name, None if name == "critical-difference" else view.dataset, plot
            elif plot:
                yield f"{name}-{slug}", view.dataset, plot


def _of_dataset(
    view: DatasetView, scores: Sequence[str], is_alone: bool
) -> Iterator[tuple[str, Plot | None]]:
    main, *others = measures = measures_of(view, scores)
    yield "critical-difference", ranks_over_draws(view.comparison, view.dataset)
    yield "points", points(view)
    for key in view.swept_keys:
        timing = [MEASURES["seconds"]] if key in view.data_axes else []
        for measure in dict.fromkeys([*measures, *timing]):
            name = f"{measure.column}-vs-{_slug(key.removeprefix('dataset.'))}"
            yield name, curves(view, [key], measure)
    for method in (mapped := with_two_settings(view)):
        for measure in measures:
            yield f"{measure.column}-map-{_slug(method)}", heat_maps(view, [method], measure)
    if is_alone:
        yield "sweeps", curves(view, view.swept_keys, main)
        yield "heat-maps", heat_maps(view, mapped, main)
    yield "time", score_against_time(view, main)
    for measure in others:
        yield f"time-{measure.column}", score_against_time(view, measure)
    yield "affinity", affinities(view)
    yield "confusion", confusions(view)
    yield "convergence", convergence(view)


def _slug(text: str) -> str:
    """A part of a file's name that every system and LaTeX take."""
    plain = "".join(map(_spelt, unicodedata.normalize("NFKD", text)))
    return re.sub(r"[^A-Za-z0-9_]+", "-", plain)[-_MOST_LETTERS:].strip("-") or "unnamed"


def _spelt(letter: str) -> str:
    """A foreign letter by the end of its name, such as `alpha`, and an accent not at all."""
    if letter.isascii() or not letter.isalpha():
        return "" if unicodedata.combining(letter) else letter
    name = re.split("[ -]", unicodedata.name(letter, "").partition(" WITH ")[0])[-1]
    return name.lower().replace("lamda", "lambda")


def _save(plot: Plot, stem: Path, dataset: str | None) -> Drawn:
    for suffix, metadata in _METADATA.items():
        plot.figure.savefig(stem.with_suffix(f".{suffix}"), dpi=_DPI, metadata=metadata)
    png, width = stem.with_suffix(".png").read_bytes(), plot.figure.get_figwidth() * _PAGE_DPI
    return Drawn(stem.name, dataset, plot.title, plot.caption.strip(), png, round(width))
