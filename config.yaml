# Settings for trainreport. Every key is optional; the commented ones show their default, or an example ("e.g.").
# Snakemake reads this file, and `trainreport --config FILE` one like it. A misspelt key stops the build at once.
# `trainreport --help` shows the line of each key. Relative paths are relative to where you run the command.

format: 1 # The version of this file's format.

# --- Logs (docs/runs.md, docs/remote-logs.md) ---

logdir: examples # e.g. A folder of runs, one log, a glob, a URL such as s3://bucket/runs, or a list of these.
# logdir_spec: old:/data/v1,new:/data/v2 # e.g. Logdirs with names, as in TensorBoard.
# mounts: {training-logs: /logs} # e.g. Where each Kubernetes claim is mounted, for a pvc://claim/path logdir.
# reader: builtin # Or tbparse, to read event scalars through that library instead.

# For lines of a text log that are not read rightly without help (docs/text-logs.md):
# patterns: ['it (?P<step>\d+) J=(?P<loss>\S+)'] # e.g. Regular expressions for a log's lines. Each named group is a metric, except step, steps, epoch, epochs and split.

# --- The main metric (docs/runs.md) ---

# main_metric: val_loss # e.g. What ranks runs: a tag, a name or a glob. Default: worked out for each run.
# direction: lower # e.g. Whether lower or higher is better. Default: from the metric's name.

# --- Checkpoints and epochs (docs/checkpoints.md) ---

# steps_per_epoch: 276 # e.g. Steps in an epoch. It outranks what the files say, for every run.
# Or let it be worked out. Any of these four that is left out is taken from the run's logs and specs.
# dataset_images: 1033 # e.g. For steps per epoch: the images, before the validation split.
# val_split: 20% # e.g. For steps per epoch: the share held out. Also 0.2 or 20.
# batch_size: 3 # e.g. For steps per epoch: the batch of one GPU.
# gpus: 1 # For steps per epoch: how many trained.
# checkpoint_pattern: "net_{epoch}_*.bin" # e.g. Your checkpoints' names. {epoch} is epochs completed, {epoch0} counts from 0, {step} is steps.
# checkpoint_dir: /scratch/checkpoints # e.g. Where checkpoints are, laid out like the logdir: its folder a/ holds those of run a.

# --- Checks (docs/checks.md) ---

# checks: {spike: 12, slowdown: false} # e.g. For each check a threshold, or false to turn a kind off. `checks: false` turns all off.

# --- Pages (docs/reports.md, docs/exploring.md) ---

# title: Training report # The heading of the pages.
# notes: Second sweep, on the cleaned data. # e.g. Plain text under the heading of every page.
# include_tags: [train/*, val/*] # e.g. Globs. Pages show only these tags; tables and checks keep them all.
# exclude_tags: [debug/*] # e.g. Globs. Pages leave these tags out.
# x_axis: "*tokens_seen" # e.g. What charts run along: step, epoch, elapsed, or a tag or glob. Default: worked out for each chart.
# max_page_mb: 10 # Above this, a page drops images, then points, then minor charts.
# embed: true # false writes CSS, scripts and pictures as side files, for Jenkins's default policy.
# templates: my-templates # e.g. A folder whose files replace those of the same name in templates/.
# export_figures: svg # e.g. Also writes each chart as svg, png or pdf, for papers.

# --- Choosing, naming and tabulating runs (docs/comparing.md) ---

# include_runs: [digits/*] # e.g. Globs over the names, labels and groups of runs. Only these are reported on.
# exclude_runs: ["*debug*"] # e.g. The same, for runs to leave out.
# where: lr > 0.002 and status == "finished" # e.g. A condition on hparams and the columns of the table `runs`.
# group_by: [lr, width] # e.g. Hparams whose values make the groups. Default: runs that differ only by seed or fold.
# groups: {wide: "sweep/w*"} # e.g. A group's name, and a glob over its runs. It outranks group_by.
# labels: {digits/wide: Wide CNN} # e.g. A glob, and what pages call that run or group.
# columns: [lr, at_best(test/acc)] # e.g. Of the results table: hparams, or best, last, min, max or at_best of a tag.
# notes_file: conclusions.md # e.g. Markdown for the top of the index and the review.
# run_notes: {digits/diverged: "*Meant* to diverge."} # e.g. A glob, and Markdown on those runs.

# --- Reviews (docs/review.md) ---

# baseline: digits/baseline/* # e.g. A glob over the runs to beat. The leaderboard shows differences from it.
# candidate: digits/wide/* # e.g. A glob over the runs to judge, or a list of globs. Default: each other group.
# tolerance: 0.005 # e.g. The least difference in the main metric that counts. Needed with one run on a side.

# --- Nightly summaries (docs/nightly.md) ---

# date: 2026-01-31 # e.g. Names the night. Default: today.
# notify: ["${SLACK_URL}"] # e.g. Apprise addresses. ${NAME} is filled from the environment.

# --- The build (docs/workflow.md) ---

# outdir: reports # Where to write.
# single_file: false # true also writes report.html, with the index and the run pages inside.
# csv: false # true makes the `tables` target also write tables/<table>.csv.
# fail_on: [regression, error] # e.g. Exit 1, after writing the reports, on a regression, error or warning.
# strict: false # true exits 1, after writing the reports, if an input has a problem.
# after: [runs/a/train.log] # e.g. As a module: files that your own rules make before the logs are listed.
# batches: 16 # e.g. How many parse jobs, and how many render jobs. Default: up to two a core.
