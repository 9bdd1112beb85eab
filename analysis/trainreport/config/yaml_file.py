"""A config file to plain keys and values."""

from pathlib import Path
from typing import Any

import yaml

from trainreport.decoding import decoded
from trainreport.errors import InputError


class _TextLoader(yaml.SafeLoader):
    """Leaves values as text, for the settings to convert: YAML would read the folder `010` as 8, and `no` as false."""

    yaml_implicit_resolvers = {
        start: [resolver for resolver in resolvers if resolver[0].endswith(":null")]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        values = yaml.load(decoded(file.read_bytes()), _TextLoader)
    except OSError as error:
        raise InputError(f"{file}: cannot read the config file: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{file}{place}: not valid YAML: {getattr(error, 'problem', None) or error}") from None
    if values is not None and not isinstance(values, dict):
        raise InputError(f"{file}: expected lines of the form 'key: value'")
    return values or {}
