"""The `paper` section of a config: what an experiment is expected to show, and who says so."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from lglrr_cli.errors import InputError, unknown
from lglrr_cli.experiment.config.experiment import Config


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
