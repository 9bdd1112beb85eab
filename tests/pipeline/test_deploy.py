"""What the validators of deploy/validate.sh cannot see."""

import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from support.builds import run_process, write_run
from trainreport import bundled
from trainreport.pipeline.gates import GATE_FAILED

DEPLOY = bundled.ROOT / "deploy"


def test_the_cron_job_ends_before_the_next_night_and_is_not_retried_once_it_has_sent():
    *_, cron = yaml.safe_load_all((DEPLOY / "cronjob.yaml").read_text())
    job = cron["spec"]["jobTemplate"]["spec"]
    assert job["activeDeadlineSeconds"] + cron["spec"]["startingDeadlineSeconds"] < 24 * 3600
    (rule,) = job["podFailurePolicy"]["rules"]
    assert (rule["action"], rule["onExitCodes"]["values"]) == ("FailJob", [GATE_FAILED])
    (container,) = job["template"]["spec"]["containers"]
    assert container["image"] == re.search(r" -t (\S+)", (DEPLOY / "Dockerfile").read_text())[1]


@pytest.mark.parametrize(("address", "status"), [("", 0), ("nosuch://s3cret", 1)])
def test_the_github_nightly_writes_its_summary_with_no_address_or_a_wrong_one(address, status):
    steps = yaml.safe_load((DEPLOY / "github-nightly.yaml").read_text())["jobs"]["nightly"]["steps"]
    script = next(step["run"] for step in steps if step.get("name") == "Build and send")
    write_run("logs/a")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"LOGDIR": "logs", "NOTIFY_URL": address, "GITHUB_STEP_SUMMARY": "summary", "PATH": path}
    ended = run_process("bash", "-e", "-c", script, env=os.environ | variables)
    assert (ended.returncode, "1 new run" in Path("summary").read_text()) == (status, True), ended.stdout
    assert ("does not accept the address" in ended.stdout) == bool(address)
