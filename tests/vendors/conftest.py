import pytest

from support.checkpoints import write_files
from trainreport.api import read_runs
from trainreport.config import load_config
from trainreport.derive.splits import assign_splits


@pytest.fixture
def runs_in(tmp_path):
    """Writes the files, given by name, and reads the folder."""

    def read(files=None):
        write_files(tmp_path, files or {})
        return read_runs(load_config(None, {"logdir": tmp_path}))[0]

    return read


@pytest.fixture
def table(tmp_path):
    """Reads one file with the table reader alone."""
    from trainreport.discovery.files import File
    from trainreport.readers import lines, tables

    def read(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        size = path.write_bytes(content if isinstance(content, bytes) else content.encode())
        file = File(name, str(path), size, 0)
        logs = tables.read(file, lines.head(file) or "", named=False)
        for log in logs or []:
            assign_splits(log)
        return logs and [log for log in logs if not log.passed_over]

    return read
