"""Tells the ranks of one distributed training from a sweep over some other rank, such as LoRA's."""

import re
from collections import defaultdict
from collections.abc import Collection

# The last form is a monitor for each of several parallel environments.
_RANKED = re.compile(
    r"(.*?)[._-]?(?:(?:local_|global_)?rank[_-]?|workerlog\.)(\d{1,6})|(\d{1,6})\.(monitor)", re.IGNORECASE | re.DOTALL
)


def ranks_among(names: Collection[str]) -> dict[str, tuple[str, int]]:
    """For each name that is a process's, what its fellows share and its rank. Processes count from 0, with no gap.

    >>> ranks_among(["log", "log.rank1", "lora_rank4", "lora_rank8"])
    {'log.rank1': ('log', 1)}
    """
    plain = set(names)
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        if match := _RANKED.fullmatch(name):
            families[match[4] or match[1]][name] = int(match[2] or match[3])
    found: dict[str, tuple[str, int]] = {}
    for shared, ranks in families.items():
        numbers = {*ranks.values(), 0} if shared in plain else set(ranks.values())
        if len(numbers) == max(numbers) + 1:
            found |= {name: (shared, rank) for name, rank in ranks.items()}
    return found
