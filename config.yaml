# Settings for trainreport. Every key is optional; the commented ones show their default, or an example ("e.g.").
# Snakemake reads this file, and `trainreport --config FILE` one like it. A misspelt key stops the build at once.
# Relative paths are relative to where you run the command.

format: 1 # The version of this file's format.

# --- Logs (docs/runs.md, docs/remote-logs.md) ---

logdir: examples # A folder of runs, one log, a URL such as s3://bucket/runs, or a list of these.
# logdir_spec: old:/data/v1,new:/data/v2 # e.g. Logdirs with names, as in TensorBoard.
# mounts: {training-logs: /logs} # e.g. Where each Kubernetes claim is mounted, for a pvc://claim/path logdir.
# reader: builtin # Or tbparse, to read event scalars through that library instead.

# Regular expressions for lines of a text log that are not read rightly without help (docs/text-logs.md).
# Each named group is a metric, except step, steps, epoch, epochs and split.
# patterns: ['it (?P<step>\d+) J=(?P<loss>\S+)'] # e.g.

# --- The main metric (docs/runs.md) ---

# main_metric: val_loss # e.g. A tag, a name or a glob. Default: worked out for each run.
# direction: lower # e.g. Whether lower or higher is better. Default: from the metric's name.

# --- Checkpoints and epochs (docs/checkpoints.md) ---

# steps_per_epoch: 276 # e.g. It outranks what the files say, for every run.
# Or let it be worked out. Any of these four that is left out is taken from the run's logs and specs.
# dataset_images: 1033 # e.g. Before the validation split.
# val_split: 20% # e.g. Also 0.2 or 20.
# batch_size: 3 # e.g. Per GPU.
# gpus: 1
# checkpoint_pattern: "net_{epoch}_*.bin" # e.g. {epoch} is epochs completed, {epoch0} counts from 0, {step} is steps.
# checkpoint_dir: /scratch/checkpoints # e.g. Laid out like the logdir: its folder a/ holds those of run a.

# --- Checks (docs/checks.md) ---

# checks: {spike: 12, slowdown: false} # e.g. A threshold, or false to turn a kind off. `checks: false` turns all off.

# --- Pages (docs/reports.md, docs/exploring.md) ---

# title: Training report
# notes: Second sweep, on the cleaned data. # e.g. Plain text under the heading of every page.
# include_tags: [train/*, val/*] # e.g. Globs. Pages show only these tags; tables and checks keep them all.
# exclude_tags: [debug/*] # e.g.
# max_page_mb: 10 # Above this, a page drops images, then points, then minor charts.
# embed: true # false writes CSS, scripts and pictures as side files, for Jenkins's default policy.
# templates: my-templates # e.g. A folder whose files replace those of the same name in templates/.
# export_figures: svg # e.g. Or png. Also writes each chart as a file, for papers.

# --- Seeds and reviews (docs/review.md) ---

# groups: {wide: "sweep/w*"} # e.g. A group's name, and a glob over run names. Default: runs that differ only by seed.
# baseline: digits/baseline/* # e.g. Globs over run names, for `review`.
# candidate: digits/wide/* # e.g.
# tolerance: 0.005 # e.g. The least difference in the main metric that counts. Needed with one run on a side.

# --- Nightly summaries (docs/nightly.md) ---

# date: 2026-01-31 # e.g. Names the night. Default: today.
# notify: ["${SLACK_URL}"] # e.g. Apprise addresses. ${NAME} is filled from the environment.

# --- The build (docs/workflow.md) ---

# outdir: reports
# csv: false # true makes the `tables` target also write tables/<table>.csv.
# fail_on: [regression, error] # e.g. Or warning. Exit 1, after writing the reports.
# strict: false # true exits 1, after writing the reports, if an input has a problem.
# after: [runs/a/train.log] # e.g. As a module: files that your own rules make before the logs are listed.
# batches: 16 # e.g. How many parse jobs, and how many render jobs. Default: up to two a core.
