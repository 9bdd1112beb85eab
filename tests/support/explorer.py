"""Works the chart explorer, as a reader would."""

import csv


def explore(page, title):
    page.get_by_role("button", name=f"Explore {title}", exact=True).click()
    return page.get_by_role("dialog")


def address(page):
    return page.evaluate("location.href")  # `page.url` may lag behind.


def x_labels(explorer):
    return explorer.locator('.axes text[text-anchor="middle"]').all_text_contents()


def y_labels(explorer):
    return explorer.locator('.axes text[text-anchor="end"]').all_text_contents()


def point(explorer, across, down=0.5):
    """The screen position at those shares of the plot."""
    base, area = explorer.locator(".axes .base").bounding_box(), explorer.locator(".canvas").bounding_box()
    return base["x"] + base["width"] * across, area["y"] + (base["y"] - area["y"]) * down


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def reading(explorer, name):
    """The tooltip's row for a curve, by column."""
    columns = explorer.locator(".tip thead th").all_text_contents()
    cells = explorer.locator(".tip tbody tr", has_text=name).locator("td").all_text_contents()
    return dict(zip(columns, cells[1:], strict=True))


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return list(csv.DictReader(download.value.path().read_text().splitlines()))
