"""The comparison as tables of text, with notes that say how to read them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from lglrr_cli.experiment.comparison.comparison import Comparison
from lglrr_cli.experiment.comparison.significance import (
    LEVEL,
    PairedTest,
    least_datasets,
    least_draws,
)
from lglrr_cli.experiment.comparison.tuning import UNDECIDED
from lglrr_cli.report.tables.overview import TITLES, measure_text
from lglrr_cli.report.tables.table import (
    ALL_FAILED,
    FAILED,
    NOT_RUN,
    TUNED,
    WORSE,
    TableCell,
    TextTable,
)
from lglrr_cli.support.words import counted, listing

_MEANINGS = {
    "criterion": "The criterion judges clusters without true classes; larger is better.",
    "agreement": "Agreement is the mean ARI of a method's clusters with those of the others.",
}
# A column's title, and an entry for each method.
_Column = tuple[str, list[TableCell]]


def comparison_tables(comparison: Comparison) -> list[TextTable]:
    """A table for each measure, or for one data set a single one; then settings and levels."""
    return _Tables(comparison).tables()


class _Tables:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.scores = comparison, comparison.scores
        self.first = self.scores[self.scores["level"] == 0]
        present = [measure for measure in TITLES if self.scores[f"{measure}_mean"].notna().any()]
        if comparison.tuning.labelled == comparison.datasets:
            present = [measure for measure in present if measure != "criterion"]
        self.measures = present or ["seconds"]

    def tables(self) -> list[TextTable]:
        comparison = self.comparison
        is_single = len(comparison.datasets) == 1
        tables = [self._single()] if is_single else [*map(self._across, self.measures)]
        if comparison.tuned and not is_single:
            columns = [(name, self._settings(self._at(name))) for name in comparison.datasets]
            tables.append(self._table("settings", "chosen settings", columns, [], comparison.tuned))
        for name, rows in self.scores.groupby("dataset", sort=False):
            if rows["level"].any():
                tables += self._levels(name, rows)
        return tables

    def _single(self) -> TextTable:
        [name], rows = self.comparison.datasets, self.first
        columns = [("setting", self._settings(rows))] if self.comparison.tuned else []
        columns += [(TITLES[m], self._column(rows, m, self._test(name, m))) for m in self.measures]
        counts = self._by_method(rows)["count"].fillna(0)
        columns.append(("cells", [TableCell(f"{count:.0f}") for count in counts]))
        notes = [*self._reading(self.measures), *self._data_notes(), *self._within_notes()]
        return self._table("", "", columns, notes)

    def _across(self, measure: str) -> TextTable:
        comparison = self.comparison
        columns = [
            (name, self._column(self._at(name), measure, self._test(name, measure)))
            for name in comparison.datasets
            if measure == "seconds" or self._applies(measure, name)
        ]
        notes = [*self._reading([measure]), *self._data_notes()]
        if measure == "accuracy" and comparison.ranked and len(comparison.methods) > 1:
            ranks, texts = comparison.ranks, comparison.ranks.map("{:.2f}".format)
            worse = _worse(comparison.test, ranks.idxmin())
            entries = [
                TableCell(texts[m], texts[m] == texts[ranks.idxmin()], WORSE * (m in worse))
                for m in comparison.methods
            ]
            columns.append(("mean rank", entries))
            notes += [*self._rank_notes(), *self._within_notes()]
        return self._table(measure, TITLES[measure], columns, notes)

    def _levels(self, name: str, rows: pd.DataFrame) -> Iterator[TextTable]:
        measure = next((m for m in self.measures if self._applies(m, name)), "seconds")
        levels = [(own["data"].iloc[0], own) for _, own in rows.groupby("level")]
        columns = [(data, self._column(own, measure)) for data, own in levels]
        title = f"{TITLES[measure]} along the sweep of {name}"
        yield self._table("sweep", title, columns, self._reading([measure]))
        if rows.groupby("method")["setting"].nunique().max() > 1:
            columns = [(data, self._settings(own)) for data, own in levels]
            title = f"chosen settings along the sweep of {name}"
            yield self._table("sweep", title, columns, [], self.comparison.tuned)

    def _table(
        self,
        name: str,
        title: str,
        columns: Sequence[_Column],
        notes: Sequence[str],
        only: Sequence[str] = (),
    ) -> TextTable:
        comparison = self.comparison
        rows = [
            [TableCell(method, marks=TUNED * (method in comparison.tuned))]
            + [entries[index] for _, entries in columns]
            for index, method in enumerate(comparison.methods)
            if not only or method in only
        ]
        notes = [*self._tuning_notes(), *notes]
        if any(FAILED in entry.marks or entry.text == ALL_FAILED for row in rows for entry in row):
            notes.append(
                f"A failed cell scores 0 and has no time; {FAILED} marks a mean with some."
            )
        if comparison.is_stopped:
            notes.append("The run was stopped, so nothing is ranked or tested.")
        return TextTable(
            ["method", *(title for title, _ in columns)], rows, name, title, notes=notes
        )

    def _column(
        self, rows: pd.DataFrame, measure: str, test: PairedTest | None = None
    ) -> list[TableCell]:
        """All that equal the best as printed are best. Where 0 is not the worst, no failure is."""
        rows = self._by_method(rows)
        means, spreads = (rows[f"{measure}_{part}"].astype(float) for part in ("mean", "std"))
        rivals = means[rows["count"] > 0 if measure in ("accuracy", "nmi") else rows["failed"] == 0]
        best = measure_text(measure, rivals.min() if measure == "seconds" else rivals.max())
        has_best = len(rows) > 1 and measure != "agreement" and not self.comparison.is_stopped
        worse, entries = _worse(test, means.idxmax()) if test else [], []
        for method, count in rows["count"].items():
            if not count > 0:
                entries.append(TableCell(ALL_FAILED if count == 0 else NOT_RUN))
                continue
            is_best = has_best and method in rivals and measure_text(measure, means[method]) == best
            marks = FAILED * bool(rows["failed"][method]) + WORSE * (method in worse)
            text = measure_text(measure, means[method], spreads[method])
            entries.append(TableCell(text or NOT_RUN, is_best and bool(text), marks))
        return entries

    def _settings(self, rows: pd.DataFrame) -> list[TableCell]:
        return [TableCell(text) for text in self._by_method(rows)["setting"].fillna(NOT_RUN)]

    def _at(self, dataset: str) -> pd.DataFrame:
        return self.first[self.first["dataset"] == dataset]

    def _by_method(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.set_index("method").reindex(self.comparison.methods)

    def _applies(self, measure: str, dataset: str) -> bool:
        """A data set on which all failed stays in every table."""
        rows = self._at(dataset)
        return bool(rows[f"{measure}_mean"].notna().any() or not rows["count"].any())

    def _test(self, dataset: str, measure: str) -> PairedTest | None:
        return self.comparison.tests_within.get(dataset) if measure == "accuracy" else None

    def _reading(self, measures: Sequence[str]) -> list[str]:
        return [_MEANINGS[measure] for measure in measures if measure in _MEANINGS]

    def _tuning_notes(self) -> Iterator[str]:
        comparison, tuning = self.comparison, self.comparison.tuning
        if not comparison.tuned:
            return
        how = {
            "labels": "the setting with the best accuracy shown, so expect less on new data",
            "other-datasets": "the setting with the best mean accuracy on all the others",
            "no-labels": "the setting with the best label-free criterion",
        }
        if tuning.words == UNDECIDED:
            yield f"{TUNED} {UNDECIDED.capitalize()}: there is nothing to choose by."
            return
        yield f"{TUNED} {tuning.words.capitalize()}: {how[tuning.kind]}."
        if tuning.undecided:
            yield f"On {listing(tuning.undecided)}, with nothing to choose by, the first that ran."
        others = [d for d in comparison.datasets if d not in (*tuning.labelled, *tuning.undecided)]
        if tuning.kind == "labels" and others:
            yield f"On {listing(others)}, without true classes, {how['no-labels']}."

    def _data_notes(self) -> Iterator[str]:
        levels = self.first[self.first["data"] != ""].drop_duplicates("dataset")
        groups = levels.groupby("data", sort=False)["dataset"]
        if points := [f"{listing(list(names))} with {data}" for data, names in groups]:
            yield f"Compared at the first point of the data's sweep: {'; '.join(points)}."
        tuning = self.comparison.tuning
        draws = tuning.table[tuning.levels == 0].groupby("dataset", sort=False)[["data", "seed"]]
        if copies := list(draws.nunique().query("data == 1 and seed > 1").index):
            yield f"On {listing(copies)}, repeats have the same samples: ± is over seeds alone."

    def _rank_notes(self) -> Iterator[str]:
        comparison, test = self.comparison, self.comparison.test
        count = counted(len(comparison.ranked), "data set")
        yield f"Mean rank is by accuracy over {count}; ties share their ranks."
        if left_out := [name for name in comparison.datasets if name not in comparison.ranked]:
            yield f"Not ranked, for want of an accuracy for every method: {listing(left_out)}."
        if test is None:
            least = least_datasets(len(comparison.methods))
            yield f"No test over data sets: it needs {least} or more."
        else:
            overall = "" if test.friedman_p is None else f"; Friedman's p = {test.friedman_p:.2g}"
            yield (
                f"{WORSE} on a rank: differs from the best over the data sets "
                f"({test.name}, p < {LEVEL}{overall})."
            )

    def _within_notes(self) -> Iterator[str]:
        comparison = self.comparison
        if len(comparison.methods) < 2:
            return
        if tests := list(comparison.tests_within.values()):
            yield (
                f"{WORSE} on an accuracy: worse than the best over the draws of that data set "
                f"({tests[0].name}, p < {LEVEL})."
            )
        untested = [name for name in comparison.ranked if name not in comparison.tests_within]
        if untested:
            most = max(len(comparison.draws(name)) for name in untested)
            where = f"within {listing(untested)}" if tests else "over repeats"
            yield (
                f"No test {where}: {len(comparison.methods)} methods need "
                f"{least_draws(len(comparison.methods))} different draws of the data, not {most}."
            )


def _worse(test: PairedTest | None, best: str) -> list[str]:
    if test is None:
        return []
    return [m for m, rank in test.ranks.items() if test.differ(m, best) and rank > test.ranks[best]]
