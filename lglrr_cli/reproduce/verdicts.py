"""The papers' claims and published figures, and whether they hold.

The `paper` section of a config states them, and they are judged from the reference tables.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from lglrr_cli.errors import InputError, unknown
from lglrr_cli.experiment.config.experiment import Config

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced by this reconstruction"
NO_DATA = "no data"
_WORDS = {True: REPRODUCED, False: NOT_REPRODUCED, None: NO_DATA}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Condition(_Strict):
    """Limits on a measure of each method in `of`, less the best of those in `minus`.

    Accuracy is in percent. `but` methods may miss the limits. With several settings of the data,
    the condition must hold on `all` or on `most`.
    """

    measure: Literal["accuracy", "iterations", "blocks"] = "accuracy"
    of: list[str]
    minus: list[str] = []
    at_least: float = float("-inf")
    at_most: float = float("inf")
    but: int = 0
    holds_on: Literal["all", "most"] = "all"


class Claim(_Strict):
    id: str
    says: str
    source: str
    conditions: list[Condition]


class Published(_Strict):
    """Mean errors in percent, by method and setting of the data, and how far ours may be above."""

    source: str
    within: float
    errors: dict[str, dict[str, float]]


class Expectations(_Strict):
    title: str
    note: str = ""
    leaderboard: bool = False
    stands_in_for: str | None = None
    tolerance: float = 1.0  # in points of accuracy, for `--check`
    claims: list[Claim] = []
    published: list[Published] = []
    figures: list[str] = []  # of the run's report, to keep beside the tables


def expectations(config: Config) -> Expectations:
    try:
        expected = Expectations.model_validate(config.paper)
    except ValidationError as error:
        problem: Any = error.errors()[0]
        place = ".".join(map(str, ["paper", *problem["loc"]]))
        raise InputError(f"{config.name}: {place}: {problem['msg']}") from None
    if expected.stands_in_for and (expected.claims or expected.published):
        raise InputError(f"{config.name}: a stand-in gives no verdict, so it can have no claims")
    labels = [method.label for method in config.methods]
    named = [m for claim in expected.claims for c in claim.conditions for m in c.of + c.minus]
    for label in [*named, *(m for figures in expected.published for m in figures.errors)]:
        if label not in labels:
            raise unknown(f"method entry in {config.name}", label, labels)
    return expected


@dataclass(frozen=True)
class Verdict:
    subject: str
    expected: str
    verdict: str
    evidence: str
    source: str


def claim_verdicts(
    expected: Mapping[str, Expectations], tables: Mapping[str, pd.DataFrame]
) -> list[Verdict]:
    """A claim that spans experiments fails with any of them, and holds only with all."""
    verdicts = []
    claims = [(name, claim) for name, each in expected.items() for claim in each.claims]
    for claim_id in sorted({claim.id for _, claim in claims}):
        parts = [(name, claim) for name, claim in claims if claim.id == claim_id]
        outcomes: list[bool | None] = []
        evidence = []
        for name, claim in parts:
            judged = [_judge(c, tables[name]) for c in claim.conditions] if name in tables else []
            outcomes.append(all(holds for holds, _ in judged) if judged else None)
            evidence.append(f"{name}: {'; '.join(text for _, text in judged) or NO_DATA}")
        overall = None if None in outcomes else True
        if False in outcomes:
            overall = False
        claim = parts[0][1]
        verdicts.append(
            Verdict(claim_id, claim.says, _WORDS[overall], ". ".join(evidence), claim.source)
        )
    return verdicts


def _judge(condition: Condition, table: pd.DataFrame) -> tuple[bool, str]:
    outcomes, evidence = [], []
    for data, rows in table[table["group"] == ""].groupby("data", sort=False):
        rows = rows.set_index("method")
        values = rows[condition.measure]
        # A solver that was cut off did not take that many iterations, but more.
        is_cut_off = (rows["unconverged"] > 0) & (condition.measure == "iterations")
        margins = values.mask(is_cut_off)[condition.of]
        if condition.minus:
            margins = margins - values[condition.minus].max()
        misses = (~margins.between(condition.at_least, condition.at_most)).sum()
        outcomes.append(misses <= condition.but)

        shown = {
            m: f"{m} {'over ' if is_cut_off[m] else ''}{round(values[m], 1):g}" for m in rows.index
        }
        text = ", ".join(shown[m] for m in condition.of)
        if condition.minus:
            text += " against " + ", ".join(shown[m] for m in condition.minus)
        evidence.append(" ".join(filter(None, [str(data), condition.measure, text])))
    holds = all(outcomes) if condition.holds_on == "all" else 2 * sum(outcomes) > len(outcomes)
    return bool(holds), "; ".join(evidence)


def figure_verdicts(
    expected: Mapping[str, Expectations], tables: Mapping[str, pd.DataFrame]
) -> list[Verdict]:
    return [
        verdict
        for name, each in expected.items()
        for figures in each.published
        for verdict in _compare(name, figures, tables.get(name))
    ]


def _compare(name: str, figures: Published, table: pd.DataFrame | None) -> Iterator[Verdict]:
    for method, errors in figures.errors.items():
        for data, published in errors.items():
            data = "" if data == "all" else data
            holds, evidence = None, ""
            if table is not None:
                row = table.set_index(["data", "group", "method"]).loc[data, "", method]
                holds = bool(round(100 - row["accuracy"] - published, 2) <= figures.within)
                evidence = f"error {100 - row['accuracy']:.2f}, median {100 - row['median']:.2f}"
            subject = " ".join(filter(None, [f"{name}:", method, data]))
            expected = f"error {published:.2f} (+{figures.within:g})"
            yield Verdict(subject, expected, _WORDS[holds], evidence, figures.source)
