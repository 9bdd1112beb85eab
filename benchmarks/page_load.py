"""How soon a page of 200 charts is usable, and what the histogram and image sections cost to make.

Run it with the development tools and Chromium installed: python benchmarks/page_load.py
"""

import io
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from playwright.sync_api import Browser, sync_playwright

from trainreport.config import Config
from trainreport.pages.run import histograms, images
from trainreport.pages.run.page import run_page
from trainreport.pages.section import Context, Section
from trainreport.tables.media import Histogram, Image
from trainreport.tables.run import Run
from trainreport.tables.scalars import Series

REPEATS = 5
RANDOM = np.random.default_rng(0)
# Opens the last chart in the explorer, and gives the time since navigation began once that has been painted.
OPEN_LAST_CHART = """async () => {
    [...document.querySelectorAll(".explore")].at(-1).click();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (!document.querySelector(".explorer .curves path")) throw new Error("the explorer did not open");
    return performance.now();
}"""


def run_of_charts(charts: int, points: int) -> Run:
    # Unrelated names, so that no two are gathered on one chart.
    names = ["".join(RANDOM.choice(list("bdfghjkmqvxz"), 9)) for _ in range(charts)]
    steps = np.arange(points)
    series = [
        Series.of(name, "events", steps, np.exp(-steps / points) + RANDOM.normal(0, 0.1, points), metric=name)
        for name in names
    ]
    return Run(name="charts", series=series)


def run_of_histograms(layers: int, steps: int, bins: int) -> Run:
    rows = []
    for step in range(steps):
        for layer in range(layers):
            values = RANDOM.normal(0, 1 + step / steps, 2000)
            counts, edges = np.histogram(values, bins)
            moments = values.min(), values.max(), values.mean(), values.std()
            rows.append(Histogram(f"layer{layer}.weight", step, edges, counts.astype(float), *moments, 0, "events"))
    return Run(name="histograms", histograms=rows)


def run_of_images(file: Path, tags: int, steps: int, side: int) -> Run:
    """Noise, which compresses worst."""
    rows = []
    with file.open("wb") as stream:
        for at in range(tags * steps):
            png = io.BytesIO()
            Pillow.fromarray(RANDOM.integers(0, 256, (side, side, 3), np.uint8)).save(png, "PNG", compress_level=1)
            place = stream.tell(), stream.write(png.getvalue())
            rows.append(Image(f"tag{at % tags}", at // tags, 0, side, side, "png", *place, 0, "events", str(file)))
    return Run(name="images", images=rows)


def report_section(label: str, section: Callable[[Run, Context], Section | None], run: Run) -> None:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        made = section(run, Context(Config()))
        times.append(time.process_time() - start)
    assert made
    print(f"{label}: {statistics.median(times):.2f} s of CPU, {len(made.html) / 1e6:.1f} MB")


def seconds_until_usable(browser: Browser, file: Path) -> tuple[float, float]:
    """By the clock, and in CPU time of the page's process, which other work on the machine affects less."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri())
        elapsed = page.evaluate(OPEN_LAST_CHART) / 1000
        tools = context.new_cdp_session(page)
        tools.send("Performance.enable")
        metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
        return elapsed, metrics["ProcessTime"]


def report_load(file: Path) -> None:
    html = run_page(run_of_charts(200, 5000), Config()).html
    file.write_text(html, encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        elapsed, cpu = np.median([seconds_until_usable(browser, file) for _ in range(REPEATS)], axis=0)
    charts = html.count('class="chart-data"')
    print(f"{charts} charts, {len(html) / 1e6:.1f} MB: explorer open after {elapsed:.2f} s ({cpu:.2f} s of CPU)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report_section("50 layers x 100 histograms of 300 bins", histograms.section, run_of_histograms(50, 100, 300))
        for tags in (4, 40):
            run = run_of_images(Path(folder, "pictures"), tags, 400 // tags, 256)
            report_section(f"400 images of 256 px in {tags} tags", images.section, run)
        report_load(Path(folder, "page.html"))


if __name__ == "__main__":
    main()
