"""The quick bound on a log's rounding."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trainreport.derive.rounding import roughest_rounding, rounding_of


@given(st.lists(st.floats(), min_size=1, max_size=5), st.sampled_from([".0f", ".2f", ".1g", ".3g", ".17g"]))
def test_the_roughest_rounding_rules_out_no_true_match(values, form):
    printed = np.array([float(format(value, form)) for value in values])
    assert (roughest_rounding(printed) >= rounding_of(printed)).all()
