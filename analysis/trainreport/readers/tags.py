"""What the tags of an event file or of a tracker's run say of the framework that logged them."""

from trainreport.frameworks import frameworks
from trainreport.readers.stated_settings import facts_in
from trainreport.tables.run import Fact, Log


def adapt_tags(log: Log, folder: str) -> None:
    """Lets the framework that logged them say what its tags and steps mean."""
    tags = {series.tag: series for series in log.series}
    if framework := next((one for one in frameworks() if one.adapt_events(log, tags, folder)), None):
        log.framework = log.framework or framework.name
    planned = facts_in({row.name: row.value for row in log.hparams}, log.framework)
    log.facts += [Fact(name, value, log.hparams[0].source) for name, value in planned.items()]


def not_shown(tags_of_kind: dict[str, set[str]]) -> list[str]:
    return [
        f"Values of the kind '{kind}' are not shown ({len(tags)} of the tags, such as '{min(tags)}')."
        for kind, tags in sorted(tags_of_kind.items())
    ]
