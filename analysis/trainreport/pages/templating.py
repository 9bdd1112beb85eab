"""The Jinja environment: escaping, filters, and the user's folder of overriding templates."""

import os
import re
import traceback
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from trainreport import __version__
from trainreport.bundled import TEMPLATES
from trainreport.config import Config
from trainreport.decoding import decoded
from trainreport.errors import InputError
from trainreport.figures import labels
from trainreport.figures.curves.chart import colour_at
from trainreport.figures.curves.svg import colour_class
from trainreport.pages.paths import page_path
from trainreport.tables import numbers
from trainreport.tables.findings import kind_name


def render(name: str, config: Config, /, **values: Any) -> Markup:
    """A template, filled in. Each is compiled when it is first used, once a process."""
    try:
        return Markup(_environment(config.templates).get_template(name).render(config=config, **values))
    except Exception as error:
        if config.templates and (message := _explained(error, name, config.templates)):
            raise InputError(message) from None
        raise


def precompile(name: str, config: Config) -> None:
    """Compile a template ahead of its use, while there is nothing else to do."""
    _environment(config.templates).get_template(name)


@cache
def static_text(name: str, overrides: str | None) -> str:
    """A style sheet or script, the user's if there is one."""
    own = Path(overrides, name) if overrides else None
    return decoded(own.read_bytes()) if own and own.is_file() else (TEMPLATES / name).read_text("utf-8")


@lru_cache(maxsize=4096)
def wrappable(name: str) -> Markup:
    """A path or tag that may wrap after its slashes and commas, and after the underscores of a long stretch."""
    parts = re.split(r"(?<=[/,])(?=[^/,])", name)
    pieces = (piece for part in parts for piece in (re.split(r"(?<=_)(?=[^_])", part) if len(part) > 24 else [part]))
    return Markup("<wbr>".join(map(escape, pieces)))


@cache
def _environment(overrides: str | None) -> jinja2.Environment:
    bundled = jinja2.FileSystemLoader(TEMPLATES)
    loaders = [bundled, jinja2.PrefixLoader({"default": bundled})]  # An override may extend "default/<its name>".
    if overrides is not None:
        if not Path(overrides).is_dir():
            raise InputError(f"templates: {overrides} is not a folder")
        loaders.insert(0, jinja2.FunctionLoader(partial(_override, overrides)))
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["version"] = __version__
    environment.filters.update(
        kind_name=lambda finding: kind_name(finding.kind),
        page_path=page_path,
        colour_at=colour_at,
        colour_class=colour_class,
        number=numbers.number,
        count=numbers.count,
        size=numbers.size,
        duration=numbers.duration,
        date=numbers.date,
        plural=numbers.plural,
        clipped=labels.clipped,
        wrappable=wrappable,
    )
    return environment


def _override(folder: str, name: str) -> tuple[str, str, None] | None:
    file = Path(os.path.normpath(folder), *jinja2.loaders.split_template_path(name))
    return (decoded(file.read_bytes()), str(file), None) if file.is_file() else None


def _explained(error: Exception, name: str, overrides: str) -> str | None:
    """What is wrong with the user's templates; None if the fault is not theirs."""
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.message}"
    if isinstance(error, jinja2.TemplateNotFound):
        return f"templates in {overrides}: {name} needs {error.name}, which does not exist"
    if isinstance(error, RecursionError):
        return f'templates in {overrides}: {name} extends itself. Write {{% extends "default/{name}" %}}'
    frames = traceback.extract_tb(error.__traceback__)  # Jinja makes these point at the templates' own lines.
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(os.path.normpath(overrides))]
    if own:
        return f"{own[-1].filename}, line {own[-1].lineno}: {error}"
    return f"templates in {overrides}: {name}: {error}" if isinstance(error, jinja2.TemplateError) else None
