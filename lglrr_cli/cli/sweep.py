"""`lglrr sweep`."""

from typing import Any

import click

from lglrr_cli.cli.options import run_options


class _Sweep(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click keeps the order within an option, and loses that between two.
        order = self.make_parser(ctx).parse_args(list(args))[2]
        ctx.meta["order"] = [option.name for option in order]
        return super().parse_args(ctx, args)


@click.command(cls=_Sweep)
@click.argument("config", default="mnist")
@click.option(
    "--param",
    "keys",
    multiple=True,
    required=True,
    metavar="KEY",
    help="A setting to sweep. Several make a grid.",
)
@click.option(
    "--values",
    "lists",
    multiple=True,
    metavar="LIST",
    help="Values for the --param before it: 10,30,50 or 10:60:10 or log:1e-3:10:5. "
    "[default: the config's grid, or else the parameter's own]",
)
@run_options
def sweep(config: str, keys: tuple[str, ...], lists: tuple[str, ...], **options: Any) -> None:
    """Run an experiment over a grid of settings.

    CONFIG is a YAML file, or a name from `lglrr list configs`; mnist by default.
    """
    from lglrr_cli.cli.running import run_and_print

    if len(set(keys)) < len(keys):
        raise click.UsageError("a --param is repeated; list all its values in one --values")
    axes: list[tuple[str, str | None]] = []
    remaining = iter(lists)
    for name in click.get_current_context().meta["order"]:
        if name == "keys":
            axes.append((keys[len(axes)], None))
        elif name == "lists":
            if not axes or axes[-1][1] is not None:
                raise click.UsageError("each --values follows its own --param")
            axes[-1] = axes[-1][0], next(remaining)
    run_and_print(config, axes, **options)
