import pandas as pd
import pytest

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.datasets.loader import ANY_PURPOSE
from lglrr_cli.parameters import build


@pytest.fixture
def read():
    def read(path, purpose=ANY_PURPOSE, **settings):
        settings = {key.rstrip("_"): value for key, value in settings.items()}
        (draw,) = build(Files, {"path": path, **settings}).open(None, purpose)
        return draw(0)

    return read


@pytest.fixture
def assigned(lglrr):
    """The tables of labels from `cluster` and then `assign`. Only a sample that is read to the
    very same numbers gets back its own confidence."""

    def assigned(fitted, new, *options):
        for command in (
            ["cluster", fitted, "-k2", "--save-model=model.h5", *options],
            ["assign", "model.h5", new, "--out=new.csv"],
        ):
            result = lglrr(*command)
            assert result.exit_code == 0, result.output
        return (pd.read_csv(name, index_col=0) for name in ("labels.csv", "new.csv"))

    return assigned
