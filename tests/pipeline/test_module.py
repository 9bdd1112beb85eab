"""The Snakefile as a module of a user's own workflow."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np

from support.builds import SNAKEMAKE, broken_pages, falling_loss, identities, pages, run_process, write_run

HOST = """
import trainreport

onsuccess:
    print("the host succeeded")

onerror:
    print("the host failed")

rule all:
    input: {wanted!r}

rule train:
    output: "logs/trained/train.log"
    shell: "for n in 1 2 3 4; do echo epoch $n loss 0.$((9 - n)); done > {{output}}"

rule deploy:
    input: "reports/index.html"
    output: "deployed"
    shell: {deploy!r}

module report:
    snakefile: trainreport.SNAKEFILE
    config: {config!r}

use rule * from report as report_*

use rule render from report as report_render with:
    priority: 1
"""


def host(*arguments, wanted=("deployed",), deploy="cp {input} {output}", threads=True, **config):
    settings = {"logdir": "logs", "batches": 1} | config
    Path("Snakefile").write_text(HOST.format(wanted=list(wanted), deploy=deploy, config=settings))
    return run_process(*SNAKEMAKE, "--cores", "1", *["--force-use-threads"] * threads, *arguments)


def test_it_reports_after_the_training_and_frees_the_outdir_for_the_rules_that_follow():
    """Each job in a Snakemake of its own, as by default. The last rule would wait for ever if the lock were held."""
    deploy = f"{sys.executable} -m trainreport build --logdir logs > {{output}}"
    ended = host(after=["logs/trained/train.log"], deploy=deploy, threads=False)
    assert (ended.returncode, "the host succeeded" in ended.stdout) == (0, True), ended.stdout
    assert (list(pages()), broken_pages()) == (["trained"], [])
    assert "Up to date: 1 run" in Path("deployed").read_text()
    assert Path("reports/.trainreport/log/parse-0.log").read_text() == "trained/train.log\n"


def test_it_sees_what_snakemake_cannot_and_a_dry_run_tells(trainreport):
    write_run("logs/a")
    write_run("logs/b")
    trainreport("build", logdir="logs")  # So the host has no record of how these were made.
    wanted = ["reports/index.html"]
    assert "Nothing to be done" in host(wanted=wanted).stdout

    shutil.rmtree("logs/a")
    os.utime(write_run("logs/copied"), (1e9, 1e9))  # As `rsync -a` leaves it: older than the report.
    before = identities({file: file for file in Path("reports").rglob("*")})
    told = host("--dry-run", wanted=wanted).stdout
    assert "To read: 1 of 2 sources.\n  copied\n" in told
    assert "rule report_render:" in told
    assert identities({file: file for file in Path("reports").rglob("*")}) == before

    assert host(wanted=wanted).returncode == 0
    assert list(pages()) == ["b", "copied"]


def test_a_review_follows_its_settings():
    write_run("logs/a")
    write_run("logs/b", falling_loss(floor=0.5))
    sides = {"wanted": ["reports/review.md"], "baseline": "a", "candidate": "b"}
    assert "Verdict: worse" in host(**sides, tolerance=0.1).stdout
    assert "Nothing to be done" in host(**sides, tolerance=0.1).stdout
    assert "Verdict: inconclusive" in host(**sides, tolerance=1).stdout


def test_a_gate_fails_a_job_each_time_and_leaves_the_pages():
    write_run("logs/sick", np.append(falling_loss(), [np.nan] * 10))
    for _ in range(2):
        ended = host(fail_on="error")
        assert (ended.returncode, "the host failed" in ended.stdout) == (1, True), ended.stdout
        assert "sick: non_finite" in ended.stdout
        assert "sick" in Path("reports/index.html").read_text()
        assert not Path("deployed").exists()


def test_with_nothing_to_read_the_hosts_other_work_goes_on():
    ended = host("--keep-going", logdir="absent", wanted=["reports/index.html", "logs/trained/train.log"])
    assert (ended.returncode, "the host failed" in ended.stdout) == (1, True)
    assert "'absent' does not exist" in Path("reports/.trainreport/log/list_logs.log").read_text()
    assert Path("logs/trained/train.log").exists()
