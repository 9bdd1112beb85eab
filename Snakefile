"""From training logs to reports:  list_logs -> parse (in batches) -> assemble -> render (in batches) -> index.

Run it alone, or as a module of your own workflow: docs/workflow.md is the manual. Each rule's work is in
analysis/trainreport/pipeline/jobs/. Pages are marked update(), so they stay until a rename puts the new ones in place.
For a small update, the installed command runs parse to index itself: keep pipeline/execution/update.py in step.
"""

from trainreport.pipeline.execution.attach import attach

build = attach(workflow, config, checkpoints)
path = build.paths

if build.is_alone:

    onstart:
        build.started()

    onsuccess:
        build.succeeded()

    onerror:
        build.failed()


rule reports:
    """index.html, runs/*.html, summary.md, summary.json and tables/; also the review, if `fail_on` needs its verdict."""
    input:
        path.pages,
        build.gated_review,


rule tables:
    """tables/<table>/, and tables/<table>.csv if `csv` is set. Alone, it writes no page."""
    input:
        build.tables,
        build.exported,
        build.gated_review,


rule review:
    """review.html, review.md and review.json, for the runs that match `baseline` and `candidate`."""
    input:
        build.for_review,
    output:
        update(path.review),
    log:
        path.log("review"),
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run("review", log)


rule nightly:
    """nightly/<date>.html, .md and .json: what changed since the night before. Sends it to `notify`."""
    input:
        build.for_nightly,
        build.gated_review,
    output:
        path.receipt("nightly"),
    log:
        path.log("nightly"),
    localrule: True  # Compute nodes often cannot send mail.
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run("nightly", log)


checkpoint lock:
    """Wait for `after`, and start a build if anything changed. The outdir is locked from here to the last job."""
    input:
        build.after,
        build.changes,
    output:
        touch(path.start("{build}")),
    localrule: True


checkpoint list_logs:
    """List the logdirs, and share what is new or changed among the parse jobs."""
    input:
        build.locked,
    output:
        path.work("plan.json"),
    log:
        path.log("list_logs"),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
    run:
        build.run("list_logs", log)


rule parse:
    """Read a batch of new or changed sources into the cache."""
    input:
        path.work("plan.json"),
    output:
        path.work("parse-{batch}.json"),
    log:
        path.log("parse-{batch}"),
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run("parse", log, wildcards.batch)


checkpoint assemble:
    """Decide which logs make one run, and share the runs that changed among the render jobs."""
    input:
        build.parsed,
    output:
        path.work("assemble.json"),
    log:
        path.log("assemble"),
    localrule: True  # Shorter than any wait in a queue.
    threads: 1
    resources:
        mem_mb=1000,
    run:
        build.run("assemble", log)


rule render:
    """Derive and check a batch of runs, and publish their pages and their parts of the big tables."""
    input:
        path.work("assemble.json"),
    output:
        path.work("render-{batch}.json"),
    log:
        path.log("render-{batch}"),
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run("render", log, wildcards.batch)


rule index:
    """From the runs' summaries, publish the index and the small tables. Remove what belonged to runs that are gone."""
    input:
        build.rendered,
    output:
        path.work("index.json") if build.has_gate_rule else update(path.pages),
    log:
        path.log("index"),
    threads: 1
    resources:
        mem_mb=2000,
    run:
        build.run("index", log)


rule export:
    """Write each table as a CSV file."""
    input:
        build.for_export,
    output:
        path.receipt("export"),
    log:
        path.log("export"),
    threads: 1
    resources:
        mem_mb=1000,
    run:
        build.run("export", log)


if build.has_table_rule:

    rule tabulate:
        """What `index` does, without its pages."""
        input:
            build.rendered,
        output:
            path.work("index.json"),
        log:
            path.log("index"),
        threads: 1
        resources:
            mem_mb=2000,
        run:
            build.run("index", log)


if build.has_gate_rule:

    # Snakemake takes back the outputs of a job that fails. So the pages are in place before this one can.
    rule gates:
        """Fail on `fail_on` or `strict`, so that the rules which need the pages do not run."""
        input:
            build.for_gates,
            build.gated_review,
        output:
            update(path.pages),
        log:
            path.log("gates"),
        localrule: True
        run:
            build.run("gates", log)
