"""What the names of a run's checkpoints, taken together, say of the length of an epoch."""

import math
import posixpath

from trainreport.frameworks.base.naming import read_name
from trainreport.frameworks.base.schemes import Naming
from trainreport.tables.checkpoints import EpochMap
from trainreport.tables.run import Run

BASIS = "the names, taken as saved at the end of an epoch"


def namings_of(run: Run) -> list[Naming]:
    return [read_name(posixpath.basename(one.path), run.framework) for one in run.checkpoints]


def from_names(run: Run) -> EpochMap | None:
    """Names such as epoch=3-step=500 give the length of an epoch if they agree that they were saved at its end.

    A lone name may divide evenly by chance, so its map is not `exact`.
    """
    pairs = sorted(
        {
            (one.step, one.bounds[1])
            for one in namings_of(run)
            if one.scheme and one.scheme.ends_epoch and one.bounds and one.step
        }
    )
    if not pairs or (pairs[-1][1] == 1 and not _only_validation_at(pairs[-1][0], run)):
        return None  # Any step divides by 1, and a step limit often ends a run within its first epoch.
    for lag in (0, 1):  # Up to Lightning 1.5 the step in the name counts from 0.
        length, rest = divmod(pairs[0][0] + lag, pairs[0][1])
        at_end = [step + lag == epoch * length for step, epoch in pairs]
        last_fits = length and math.ceil((pairs[-1][0] + lag) / length) == pairs[-1][1]
        if not rest and last_fits and all(at_end[:-1]) and (at_end[-1] or len(pairs) > 2):
            return EpochMap(BASIS, float(length), lag=1, exact=sum(at_end) > 1)
    return None


def _only_validation_at(step: int, run: Run) -> bool:
    return any(one.split == "val" and len(one) == 1 and one.step[0] in (step - 1, step) for one in run.series)
