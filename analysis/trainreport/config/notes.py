"""The text of `notes_file`."""

from pathlib import Path

from trainreport.config.selection import SelectionSettings
from trainreport.decoding import decoded
from trainreport.errors import InputError

_MOST_BYTES = 200_000


def notes_of(config: SelectionSettings) -> str:
    if not config.notes_file:
        return ""
    try:
        with Path(config.notes_file).expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"notes_file: cannot read {config.notes_file}: {error.strerror}") from None
    if len(data) > _MOST_BYTES:
        raise InputError(f"notes_file: {config.notes_file} is over {_MOST_BYTES // 1000} kB")
    return "\n".join(decoded(data).splitlines()).strip("\n")
