"""Which setting stands for a method, and which cell for a setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from lglrr_cli.experiment.results import Results
from lglrr_cli.report.tables.overview import setting_text


@dataclass(frozen=True)
class Example:
    """A finished cell: its row of the table, its arrays, and its swept settings in words."""

    row: pd.Series
    arrays: dict[str, Any]
    setting: str


@dataclass(frozen=True)
class Comparison:
    """A method's settings compete. The data's do not, or the easiest data would win."""

    results: Results

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The summary, without the rows for the groups of a suite."""
        summary = self.results.summary
        return summary[summary["group"] == "all"] if "group" in summary else summary

    @cached_property
    def methods(self) -> list[str]:
        return list(self.rows["method"].unique())

    @cached_property
    def finished_methods(self) -> list[str]:
        finished = set(self.rows["method"][self.rows["count"] > 0])
        return [method for method in self.methods if method in finished]

    @cached_property
    def has_labels(self) -> bool:
        return bool(self.rows["accuracy_mean"].notna().any())

    @cached_property
    def axes(self) -> dict[str, list[str]]:
        """For each method, the swept columns in which it has several values."""
        return {
            method: [key for key in self.results.swept(method) if len(rows[key].unique()) > 1]
            for method, rows in self.rows.groupby("method", sort=False)
        }

    @cached_property
    def data_axes(self) -> list[str]:
        keys = (key for axes in self.axes.values() for key in axes)
        return list(dict.fromkeys(key for key in keys if key.startswith("dataset.")))

    def own_axes(self, method: str) -> list[str]:
        return [key for key in self.axes[method] if key not in self.data_axes]

    @property
    def is_tuned(self) -> bool:
        return self.has_labels and any(map(self.own_axes, self.methods))

    def on_same_data(self, along: Sequence[str] = ()) -> pd.DataFrame:
        """The rows in which the data's swept settings, but for `along`, have their first value."""
        rows = self.rows
        for key, value in self._held_data(along).items():
            rows = rows[_equals(rows[key], value)]
        return rows

    def best(self, along: Sequence[str] = ()) -> pd.DataFrame:
        """The best row of each method, at each value of `along`; without labels, the first.

        A mean over fewer cells is no fair rival, so the number of finished cells counts first.
        """
        ranked = self.on_same_data(along).sort_values(["count", "accuracy_mean"], ascending=False)
        return ranked.drop_duplicates(["method", *along]).sort_index()

    def choice_note(self, methods: Sequence[str], along: Sequence[str] = ()) -> str:
        """What `best` did with the swept settings of these methods that are not in `along`."""
        others = [key for method in methods for key in self.own_axes(method) if key not in along]
        sentences = []
        if names := " and ".join(dict.fromkeys(others)):
            sentences.append(
                f"Shown at the best {names}: tuned on labels."
                if self.has_labels
                else f"Shown at the first {names} that ran."
            )
        if held := self.held_data(along):
            sentences.append(f"The data has {held}.")
        return " ".join(sentences)

    def held_data(self, along: Sequence[str] = ()) -> str:
        return _assignments(self._held_data(along))

    @cached_property
    def examples(self) -> list[Example]:
        """A cell of each method's best setting, on the first draw that most of them finished."""
        table, keys = self.results.table, ["method", *self.data_axes]
        chosen = pd.Series(False, table.index)
        for _, row in self.best().iterrows():
            own = (*keys, *self.own_axes(row["method"]))
            chosen |= pd.concat([_equals(table[key], row[key]) for key in own], axis=1).all(axis=1)
        cells = table[chosen & (table["status"] == "ok")]
        if cells.empty:
            return []
        draws = cells.groupby(["data", "seed"], sort=False)["method"].nunique()
        data, seed = draws.idxmax()
        cells = cells[(cells["data"] == data) & (cells["seed"] == seed)].drop_duplicates("method")
        return [
            Example(
                row,
                self.results.cell(row["cell"]),
                _assignments({key: row[key] for key in self.own_axes(row["method"])}),
            )
            for _, row in cells.iterrows()
        ]

    @cached_property
    def example_data(self) -> dict[str, Any]:
        """The arrays of the examples' draw, or of the first draw if no cell finished."""
        return self.results.data(self._example_row["data"])

    @property
    def example_draw(self) -> str:
        row = self._example_row
        return ", ".join(
            [*([row["part"]] if pd.notna(row.get("part")) else []), f"seed {row['seed']}"]
        )

    def example_note(self, examples: Sequence[Example]) -> str:
        choice = self.choice_note([example.row["method"] for example in examples])
        return f"One cell of each method: {self.example_draw}. {choice}".strip()

    @property
    def _example_row(self) -> pd.Series:
        return self.examples[0].row if self.examples else self.results.table.iloc[0]

    def _held_data(self, along: Sequence[str]) -> dict[str, Any]:
        first = self.rows.loc[(self.rows["count"] > 0).idxmax()]
        return {key: first[key] for key in self.data_axes if key not in along}


def value_text(value: Any) -> str:
    """A swept value. In a figure, a blank would look like a fault."""
    return setting_text(value) or "auto"


def _assignments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in settings.items())


def _equals(column: pd.Series, value: Any) -> pd.Series:
    return column.isna() if pd.isna(value) else (column == value).fillna(False)
