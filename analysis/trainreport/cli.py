"""The installed command. It turns flags into settings and starts the Snakefile."""

import gc
import inspect
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from trainreport import InputError, __version__
from trainreport.commands.epoch import epoch
from trainreport.commands.explain import explain
from trainreport.commands.graph import graph
from trainreport.pipeline.progress import complain

if TYPE_CHECKING:
    from trainreport.config import Config
    from trainreport.pipeline.gates import Outcome

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Open = Annotated[bool, Option("--open", help="Open the page in a browser when it is built.")]
Embed = Annotated[bool | None, Option(help="With --no-embed, write styles and pictures as side files (for Jenkins).")]


class Request:
    """The options of every command that reads logs."""

    def __init__(
        self,
        logdir: Annotated[
            list[str] | None, Option(metavar="DIR", help="A folder of runs, one log, or a URL. May be repeated.")
        ] = None,
        logdir_spec: Annotated[
            str | None, Option("--logdir_spec", "--logdir-spec", metavar="NAME:DIR,...", help="Logdirs with names.")
        ] = None,
        out: Annotated[str | None, Option(metavar="DIR", help="Where to write.  [default: reports]")] = None,
        config: Annotated[str | None, Option(metavar="FILE", help="A YAML file of settings.")] = None,
        entries: Annotated[
            list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")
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
        self._file, self._entries = config, entries or []
        self._flags: dict[str, Any] = {"logdir": logdir or None, "logdir_spec": logdir_spec, "outdir": out}
        self._flags |= {"fail_on": fail_on or None, "strict": strict, "batches": batches}

    def settings(self, **flags: Any) -> "Config":
        from trainreport.config import load_config
        from trainreport.pipeline.settings import typed_settings

        given = {key: value for key, value in (self._flags | flags).items() if value is not None}
        return load_config(self._file, typed_settings(self._entries) | given)

    def run(self, target: str, *, show: bool = False, **flags: Any) -> None:
        from trainreport.pipeline.execution.launch import build_once

        outcome = build_once(self.settings(**flags), target, self.launch)
        status = outcome.announce()
        if show:
            _open_in_browser(outcome)
        raise typer.Exit(status)


def _reads_logs(command: Callable[..., None]) -> None:
    """Register a command whose first parameter, a Request, stands for all the options of that class."""
    shared = inspect.signature(Request).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    def spread(**options: Any) -> None:
        command(Request(**{name: options.pop(name) for name in shared}), **options)

    parameters = [*shared.values(), *own]
    vars(spread)["__signature__"] = inspect.Signature(parameters)
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(command.__name__, help=command.__doc__)(spread)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"trainreport {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Tables and self-contained HTML reports from training logs.

    Exit status: 0 built; 1 built, but a gate or a delivery failed; 2 not built.
    """


@_reads_logs
def build(
    request: Request,
    show: Open = False,
    embed: Embed = None,
    watch: Annotated[bool, Option("--watch", help="Rebuild what changes, and refresh open pages.")] = False,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="The pause between looks of --watch.")] = 2,
) -> None:
    """Write the index, a page for each run, the summaries and the tables."""
    if watch:
        from trainreport.pipeline.execution.watch import keep_building

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        keep_building(
            lambda: request.settings(embed=embed), request.launch, interval, _open_in_browser if show else None
        )
    else:
        request.run("reports", show=show, embed=embed)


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
    baseline: Annotated[str | None, Option(metavar="GLOB", help="The names of the runs to beat.")] = None,
    candidate: Annotated[str | None, Option(metavar="GLOB", help="The names of the runs to judge.")] = None,
    tolerance: Annotated[float | None, Option(help="The difference that counts, with one run a side.")] = None,
    show: Open = False,
    embed: Embed = None,
) -> None:
    """Say whether the candidate runs are better than the baseline."""
    request.run("review", show=show, embed=embed, baseline=baseline, candidate=candidate, tolerance=tolerance)


@_reads_logs
def nightly(
    request: Request,
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Names the night.  [default: today]")] = None,
    show: Open = False,
    embed: Embed = None,
) -> None:
    """Build the reports, and a summary of what changed since the night before."""
    request.run("nightly", show=show, embed=embed, date=date)


app.command()(epoch)
app.command()(explain)
app.command()(graph)


def _open_in_browser(outcome: "Outcome") -> None:
    import webbrowser

    if not webbrowser.open(outcome.path.as_uri()):
        complain("found no browser to open the page in")


def main() -> None:
    try:
        app(prog_name="trainreport")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    finally:
        gc.freeze()  # Spares Python a last search for garbage among all of Snakemake's objects.
