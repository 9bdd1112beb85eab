"""Help that ends with every setting, as config.yaml explains them."""

import re
from typing import Any

from typer.core import TyperCommand, TyperGroup

from trainreport import bundled

_SETTING = re.compile(r"^(?:# )?([a-z_]+): (.+?) # (e\.g\. )?(.+)$", re.MULTILINE)


class _WithSettings:
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        lines = _SETTING.findall(bundled.SETTINGS.read_text("utf-8"))
        rows = [(key, f"{meaning}  [{'e.g.' if eg else 'default:'} {value}]") for key, value, eg, meaning in lines]
        with formatter.section("Settings, for --set KEY=VALUE or a --config file"):
            formatter.write_dl(rows)


class CommandWithSettings(_WithSettings, TyperCommand):
    pass


class GroupWithSettings(_WithSettings, TyperGroup):
    pass
