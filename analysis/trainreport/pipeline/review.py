"""Writes review.html, review.md and review.json from a finished build."""

from trainreport.compare.review import compare, pick_sides, typical_run
from trainreport.config import Config
from trainreport.discovery.provenance import git_commit
from trainreport.pages.review.page import review_page
from trainreport.pages.review.text import review_json, review_markdown
from trainreport.pipeline.built_runs import BuiltRuns


def check_sides(names: list[str], config: Config) -> None:
    pick_sides(names, config)


def write_review(built: BuiltRuns) -> list[str]:
    """Returns the names of the candidate's runs."""
    runs = {run.name: run for run in built.summaries}
    baseline, candidate = ([runs[name] for name in side] for side in pick_sides(list(runs), built.config))
    review = compare(baseline, candidate, built.config)
    before, after = (built.run(typical_run(side, review.main).name) for side in (baseline, candidate))
    commits = {logdir: git_commit(logdir) for logdir in dict.fromkeys(run.logdir for run in baseline + candidate)}
    page = review_page(review, (before, after), commits, built.config)
    for path, content in page.files.items():
        built.publish(path, content)
    built.publish(page.path, page.html)
    built.publish("review.md", review_markdown(review, built.config))
    built.publish("review.json", review_json(review))
    return [run.name for run in candidate]
