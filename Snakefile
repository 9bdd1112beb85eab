"""From training logs to reports:  parse (in batches) -> assemble -> render (in batches) -> index.

Paths here are in <outdir>/.trainreport/work/. Snakemake deletes a job's outputs before it runs the job, so the outputs
are small notes for the next rule, and the jobs publish pages and tables by renaming them into place.
Each rule's work is in analysis/trainreport/pipeline/jobs/<rule>.py; docs/workflow.md is the manual.
"""

from trainreport.pipeline.execution.rules import attach

build = attach(workflow, config)


onerror:
    build.failed()


rule reports:
    """index.html, runs/*.html, summary.md, summary.json and tables/; also the review, if `fail_on` needs its verdict."""
    input:
        build.published,
        build.reviewed,


rule tables:
    """tables/<table>/ without any page, and tables/<table>.csv if `csv` is set."""
    input:
        build.published,
        build.exported,
        build.reviewed,


rule review:
    """review.html, review.md and review.json, for the runs that match `baseline` and `candidate`."""
    input:
        build.published,
    output:
        "review.json",
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run(rule, output)


rule nightly:
    """nightly/<date>.html, .md and .json: what changed since the night before."""
    input:
        build.published,
        build.reviewed,
    output:
        "nightly.json",
    localrule: True  # Compute nodes often cannot send mail.
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run(rule, output)


rule parse:
    """Read a batch of new or changed sources into the cache."""
    output:
        "parsed/{batch}.json",
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run(rule, output, wildcards.batch)


rule assemble:
    """Decide which logs make one run, and share the runs that changed among the render jobs."""
    input:
        build.parsed,
    output:
        "runs.json",
    localrule: True  # Shorter than any wait in a queue.
    threads: 1
    resources:
        mem_mb=1000,
    run:
        build.run(rule, output)


rule render:
    """Derive and check a batch of runs, and publish their pages and their parts of the big tables."""
    input:
        "runs.json",
    output:
        "rendered/{batch}.json",
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run(rule, output, wildcards.batch)


rule index:
    """From the runs' summaries, publish the index and the small tables. Remove what belonged to runs that are gone."""
    input:
        build.rendered,
    output:
        "index/done.json",
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run(rule, output)


rule export:
    """Write each table as a CSV file."""
    input:
        build.published,
    output:
        "csv.json",
    threads: 1
    resources:
        mem_mb=1000,
    run:
        build.run(rule, output)
