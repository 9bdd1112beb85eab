"""The installed command. It turns flags into settings and starts the Snakefile."""

import gc
import inspect
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from trainreport import InputError, __version__
from trainreport.commands.epoch import epoch
from trainreport.commands.explain import explain
from trainreport.commands.graph import graph
from trainreport.commands.help import CommandWithSettings, GroupWithSettings
from trainreport.commands.results import Format, print_results
from trainreport.pipeline.progress import complain

if TYPE_CHECKING:
    from trainreport.config import Config
    from trainreport.pipeline.gates import Outcome

app = typer.Typer(
    cls=GroupWithSettings,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Open = Annotated[bool, Option("--open", help="Open the page in a browser when it is built.")]
Embed = Annotated[bool | None, Option(help="With --no-embed, write styles and pictures as side files (for Jenkins).")]


class Reading:
    """The options of every command that reads logs."""

    def __init__(
        self,
        logdirs: Annotated[
            list[str] | None,
            Argument(metavar="[DIR]...", help="Folders of runs, single logs, or URLs.", show_default=False),
        ] = None,
        logdir: Annotated[
            list[str] | None, Option(metavar="DIR", help="The same, as an option. May be repeated.")
        ] = None,
        logdir_spec: Annotated[
            str | None, Option("--logdir_spec", "--logdir-spec", metavar="NAME:DIR,...", help="Logdirs with names.")
        ] = None,
        config: Annotated[str | None, Option(metavar="FILE", help="A YAML file of settings.")] = None,
        entries: Annotated[
            list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")
        ] = None,
        metric: Annotated[str | None, Option(metavar="TAG", help="The main metric, which ranks runs.")] = None,
        include_runs: Annotated[list[str] | None, Option(metavar="GLOB", help="Only these. May be repeated.")] = None,
        exclude_runs: Annotated[list[str] | None, Option(metavar="GLOB", help="Not these. May be repeated.")] = None,
        where: Annotated[
            str | None, Option(metavar="CONDITION", help="Only runs for which it holds: 'lr > 0.002'.")
        ] = None,
        group_by: Annotated[list[str] | None, Option(metavar="HPARAM,...", help="Group runs by these.")] = None,
        columns: Annotated[
            list[str] | None, Option(metavar="COLUMN,...", help="Such as 'lr,at_best(test/acc)'.")
        ] = None,
        x_axis: Annotated[str | None, Option(metavar="AXIS", help="step, epoch, elapsed, or a tag.")] = None,
        baseline: Annotated[str | None, Option(metavar="GLOB", help="The runs to beat.")] = None,
    ) -> None:
        self._file, self._entries = config, entries or []
        self._flags: dict[str, Any] = {
            "logdir": [*(logdirs or []), *(logdir or [])] or None,
            "logdir_spec": logdir_spec,
        }
        self._flags |= {"main_metric": metric, "where": where, "x_axis": x_axis, "baseline": baseline}
        lists = {"include_runs": include_runs, "exclude_runs": exclude_runs, "group_by": group_by, "columns": columns}
        self._flags |= {key: values or None for key, values in lists.items()}

    def settings(self, **flags: Any) -> "Config":
        from trainreport.config import load_config
        from trainreport.pipeline.settings import typed_settings

        given = {key: value for key, value in (*self._flags.items(), *flags.items()) if value is not None}
        return load_config(self._file, typed_settings(self._entries) | given)


class Request:
    """The options of every command that builds."""

    def __init__(
        self,
        reading: Reading,
        out: Annotated[
            str | None, Option("--out", "-o", metavar="DIR", help="Where to write.  [default: reports]")
        ] = None,
        fail_on: Annotated[
            list[str] | None, Option(metavar="GATE", help="Exit 1 on a regression, error or warning. May be repeated.")
        ] = None,
        strict: Annotated[bool | None, Option(help="Exit 1 if an input has a problem.")] = None,
        force: Annotated[bool, Option("--force", help="Ignore the cache.")] = False,
        cores: Annotated[int | None, Option(min=1, metavar="N", help="Jobs at a time.  [default: all cores]")] = None,
        batches: Annotated[int | None, Option(metavar="N", help="Jobs for parsing, and for rendering.")] = None,
        profile: Annotated[
            str | None, Option(metavar="NAME|DIR", help="A Snakemake profile, such as the bundled 'slurm'.")
        ] = None,
        verbose: Annotated[bool, Option("--verbose", help="Show Snakemake's own messages.")] = False,
    ) -> None:
        from trainreport.pipeline.execution.launch import Launch

        self.launch: Launch = Launch(cores, profile, force, verbose)
        self.settings = partial(reading.settings, outdir=out, fail_on=fail_on or None, strict=strict, batches=batches)

    def run(self, target: str, *, show: bool = False, **flags: Any) -> None:
        from trainreport.pipeline.execution.launch import build_once

        outcome = build_once(self.settings(**flags), target, self.launch)
        status = outcome.announce()
        if show:
            _open_in_browser(outcome)
        raise typer.Exit(status)


def _spread(target: Callable[..., Any]) -> tuple[list[inspect.Parameter], Callable[[dict[str, Any]], Any]]:
    """Its options, where a first parameter that is one of the classes above stands for all of that class's."""
    own = list(inspect.signature(target).parameters.values())
    if own[0].annotation not in (Reading, Request):
        return own, lambda options: target(**{one.name: options[one.name] for one in own})
    shared, make = _spread(own[0].annotation)
    return shared + own[1:], lambda options: target(make(options), **{one.name: options[one.name] for one in own[1:]})


def _reads_logs(command: Callable[..., None]) -> None:
    parameters, call = _spread(command)

    def spread(**options: Any) -> None:
        call(options)

    vars(spread)["__signature__"] = inspect.Signature(parameters)
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(command.__name__, cls=CommandWithSettings, help=command.__doc__)(spread)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"trainreport {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Tables and self-contained HTML reports from training logs.

    `trainreport DIR...` is short for `trainreport build DIR...`.

    Exit status: 0 built; 1 built, but a gate or a delivery failed; 2 not built.
    """


@_reads_logs
def build(
    request: Request,
    show: Open = False,
    embed: Embed = None,
    single_file: Annotated[bool | None, Option(help="Also write report.html: every page in one file.")] = None,
    watch: Annotated[bool, Option("--watch", help="Rebuild what changes, and refresh open pages.")] = False,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="The pause between looks of --watch.")] = 2,
) -> None:
    """Write the index, a page for each run, the summaries and the tables."""
    if watch:
        from trainreport.pipeline.execution.watch import keep_building

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        keep_building(
            lambda: request.settings(embed=embed, single_file=single_file),
            request.launch,
            interval,
            _open_in_browser if show else None,
        )
    else:
        request.run("reports", show=show, embed=embed, single_file=single_file)


@_reads_logs
def tables(
    request: Request,
    csv: Annotated[bool | None, Option(help="Also write tables/<table>.csv.")] = None,
) -> None:
    """Write the Parquet tables, and no pages."""
    request.run("tables", csv=csv)


@_reads_logs
def review(
    request: Request,
    candidate: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="The runs to judge. May be repeated.  [default: each other group]"),
    ] = None,
    tolerance: Annotated[float | None, Option(help="The difference that counts, with one run a side.")] = None,
    show: Open = False,
    embed: Embed = None,
) -> None:
    """Say whether each candidate is better than the baseline."""
    request.run("review", show=show, embed=embed, candidate=candidate or None, tolerance=tolerance)


@_reads_logs
def nightly(
    request: Request,
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Names the night.  [default: today]")] = None,
    show: Open = False,
    embed: Embed = None,
) -> None:
    """Build the reports, and a summary of what changed since the night before."""
    request.run("nightly", show=show, embed=embed, date=date)


@_reads_logs
def results(
    reading: Reading, format: Annotated[Format, Option("--format", "-f", help="How to write it.")] = Format.text
) -> None:
    """Print the results table. Nothing is written."""
    print_results(reading.settings(), format)


app.command()(epoch)
app.command()(explain)
app.command()(graph)


def _open_in_browser(outcome: "Outcome") -> None:
    import webbrowser

    if not webbrowser.open(outcome.path.as_uri()):
        complain("found no browser to open the page in")


def _with_command(arguments: list[str]) -> list[str]:
    """`trainreport runs` builds, as long as `runs` cannot be a misspelt command."""
    first = arguments[0] if arguments else "-h"
    commands = {one.name or getattr(one.callback, "__name__", "") for one in app.registered_commands}
    is_plain = first in (*commands, "-h", "--help", "--version") or (first.isalpha() and not os.path.exists(first))
    return arguments if is_plain else ["build", *arguments]


def main() -> None:
    try:
        app(_with_command(sys.argv[1:]), prog_name="trainreport")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    finally:
        gc.freeze()  # Spares Python a last search for garbage among all of Snakemake's objects.
