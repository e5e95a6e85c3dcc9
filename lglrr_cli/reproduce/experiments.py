"""The steps of `lglrr reproduce`, and what it prints."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd

from lglrr_cli.cli.printing import print_table
from lglrr_cli.errors import InputError, MissingDataError, find_name
from lglrr_cli.experiment.config.bundled import IS_CHECKOUT, REFERENCE_TABLES, bundled_configs
from lglrr_cli.experiment.config.document import Config, load_config
from lglrr_cli.reproduce.expectations import expectations
from lglrr_cli.experiment.files import claim_folder, write_csv
from lglrr_cli.experiment.plan import plan_cells
from lglrr_cli.experiment.publishing import Reporter
from lglrr_cli.experiment.runner import RunOptions, run_cells
from lglrr_cli.report.pages import write_text
from lglrr_cli.reproduce.pages import experiment_page, readable_table, verdict_page
from lglrr_cli.reproduce.tables import (
    DEFAULT_SUFFIX,
    describe,
    drifts,
    paper_table,
    read_paper_table,
)
from lglrr_cli.report.run_report import write_report
from lglrr_cli.reproduce.verdicts import claim_verdicts, figure_verdicts


class Reproduction:
    def __init__(
        self, names: Sequence[str], out: Path, data_dir: Path | None, options: RunOptions
    ) -> None:
        self.configs = {
            name.removeprefix("paper/"): load_config(str(path))
            for name, path in bundled_configs().items()
            if name.startswith("paper/")
        }
        self.expected = {name: expectations(config) for name, config in self.configs.items()}
        self.named = [
            find_name("experiment", Path(name).name.removesuffix(".yaml"), self.configs)
            for name in names
        ]
        self.out, self.data_dir, self.options = out, data_dir, options

    def run(self, update: bool) -> bool:
        """Run and judge. True unless a cell failed or a named experiment lacks its data."""
        if update and not IS_CHECKOUT:
            raise InputError("--update rewrites a checkout's results/paper/; use --out instead")
        target = REFERENCE_TABLES if update else self.out
        written = [f"{name}.{suffix}" for name in self.configs for suffix in ("csv", "md")]
        claim_folder(self.out, ["README.md", *written])
        tables, lacking = {}, {}
        for name in self.named or self.configs:
            try:
                table = self._table(_with_defaults(self.configs[name]), name, write_report)
            except MissingDataError as error:
                lacking[name] = error
                continue
            tables[name] = table
            self._write(name, table, target)
            click.secho(f"\n{name}: {self.expected[name].title}", bold=True)
            readable = readable_table(table)
            print_table(list(readable), readable.to_numpy().tolist())

        judged = self._tables_in(target)
        write_text(verdict_page(self.expected, judged), target / "README.md")
        self._print_verdicts(judged)
        for name, reason in lacking.items():
            click.echo(f"\n{name} has no data. {reason}")
        click.echo(f"\nTables are in {target}, and each run's report in {self.out}")
        if failed := [name for name, table in tables.items() if table["failed"].any()]:
            click.echo(f"Cells failed in {', '.join(failed)}; their reports say why", err=True)
        return not failed and not (self.named and lacking)

    def check(self) -> bool:
        """Recompute the recorded settings. True if something was checked and nothing drifted."""
        recorded, outcomes = self._tables_in(REFERENCE_TABLES), []
        for name in self.named or self.configs:
            try:
                problems = self._drifts(name, recorded.get(name))
            except MissingDataError as error:
                click.echo(f"{name} has no data. {error}")
                outcomes += [False] if self.named else []
                continue
            click.echo(f"{name}: {'DRIFTED' if problems else 'as recorded'}")
            for problem in problems:
                click.echo(f"    {problem}")
            outcomes.append(not problems)
        if not outcomes:
            click.echo("Nothing was checked.", err=True)
        return bool(outcomes) and all(outcomes)

    def _drifts(self, name: str, reference: pd.DataFrame | None) -> list[str]:
        if reference is None:
            raise MissingDataError("No table is recorded for it.")
        tables = [
            self._table(config, f"check/{name}", None).assign(data=data)
            for data, config in _at_recorded_settings(self.configs[name], reference)
        ]
        expected, measured = self.expected[name], pd.concat(tables)
        if drifted := drifts(reference, measured, expected.tolerance):
            return drifted
        then, now = (claim_verdicts({name: expected}, {name: t}) for t in (reference, measured))
        return [
            f"{new.subject} is now {new.verdict}: {new.evidence}"
            for old, new in zip(then, now, strict=True)
            if old.verdict != new.verdict
        ]

    def _table(self, config: Config, folder: str, report: Reporter | None) -> pd.DataFrame:
        cells = plan_cells(config, self.data_dir)
        run = run_cells(config, cells, self.out / folder, self.options, report)
        if run.interruption or run.results is None:
            raise run.interruption or KeyboardInterrupt
        return paper_table(run.results)

    def _tables_in(self, folder: Path) -> dict[str, pd.DataFrame]:
        paths = {name: folder / f"{name}.csv" for name in self.configs}
        return {name: read_paper_table(path) for name, path in paths.items() if path.exists()}

    def _write(self, name: str, table: pd.DataFrame, target: Path) -> None:
        write_csv(table, target / f"{name}.csv")
        write_text(experiment_page(name, self.expected[name], table), target / f"{name}.md")
        for figure in self.expected[name].figures:
            drawn = self.out / name / "figures" / f"{figure}.png"
            shutil.copyfile(drawn, target / f"{name}-{figure}.png")

    def _print_verdicts(self, tables: dict[str, pd.DataFrame]) -> None:
        asked = {name: self.expected[name] for name in self.named or self.configs}
        claim_ids = {claim.id for expected in asked.values() for claim in expected.claims}
        click.echo()
        if figures := figure_verdicts(asked, tables):
            rows = [[v.subject, v.expected, v.evidence, v.verdict] for v in figures]
            print_table(["published figure", "published", "measured", "verdict"], rows)
            click.echo()
        for verdict in claim_verdicts(self.expected, tables):
            if verdict.subject in claim_ids:
                click.secho(f"{verdict.subject}: {verdict.verdict}", bold=True)
                click.echo(f"    {verdict.expected}\n    {verdict.evidence}")


def _with_defaults(config: Config) -> Config:
    """With a twin of each tuned entry, in which the swept parameters have their defaults."""
    twins = [
        replace(m, label=m.label + DEFAULT_SUFFIX, sweep={}) for m in config.methods if m.sweep
    ]
    return replace(config, methods=(*config.methods, *twins))


def _at_recorded_settings(config: Config, reference: pd.DataFrame) -> Iterator[tuple[str, Config]]:
    """For each setting of the data, the config with only the methods' recorded settings."""
    recorded = set(zip(reference["data"], reference["method"], reference["setting"], strict=True))
    for dataset in config.dataset.points():
        data = describe(dataset.settings, config.dataset.sweep)
        methods = tuple(
            point
            for method in config.methods
            for point in method.points()
            if (data, method.label, describe(point.settings, method.sweep)) in recorded
        )
        if not methods:
            raise InputError(f"{config.name} no longer has its recorded settings; run --update")
        yield data, replace(config, dataset=dataset, methods=methods)
