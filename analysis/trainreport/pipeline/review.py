"""Writes review.html, review.md and review.json from a finished build."""

from functools import lru_cache

from trainreport.compare.head_start import head_start
from trainreport.compare.review import Review, compare_all, ranked, typical_run
from trainreport.compare.sides import pick_sides
from trainreport.discovery.provenance import git_commit
from trainreport.pages.review.page import review_page
from trainreport.pages.review.text import review_json, review_markdown
from trainreport.pipeline.built_runs import BuiltRuns

_RUNS_KEPT_IN_FULL = 8  # The baseline's are needed again for each candidate.


def write_review(built: BuiltRuns) -> list[Review]:
    baseline, candidates = pick_sides(built.charted, built.config)
    reviews = compare_all(baseline, candidates, built.config)
    in_full = lru_cache(_RUNS_KEPT_IN_FULL)(built.run)
    for review in reviews:
        if review.main:
            like = review.main.like
            review.head_start = head_start(review.baseline, review.candidate, like, lambda run: in_full(run.name))
    leader = ranked(reviews)[0]
    before, after = (in_full(typical_run(side, leader.main).name) for side in leader.sides.values())
    logdirs = dict.fromkeys(run.logdir for side in (baseline, *candidates) for run in side.runs)
    page = review_page(reviews, (before, after), {logdir: git_commit(logdir) for logdir in logdirs}, built.config)
    for path, content in page.files.items():
        built.publish(path, content)
    built.publish(page.path, page.html)
    built.publish("review.md", review_markdown(reviews, built.config))
    built.publish("review.json", review_json(reviews))
    return reviews
