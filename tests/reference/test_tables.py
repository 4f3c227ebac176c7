"""Chi-square and Fisher's tests against R."""

import numpy as np
import pytest
from support import assert_close, assert_columns, cases

import leanfit as lf

pytestmark = [cases("tables"), pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")]


def test_tests_on_counts(case):
    table, options = case["model"]["table"], case["options"]
    result = lf.chisq_test(table, **options)
    assert_columns(result.tidy(), case["chisq"])
    assert_columns(result.cells(), case.get("cells", {}))
    if "fisher" in case:
        exact = lf.fisher_test(table, alternative=options.get("alternative", "two-sided"))
        assert not exact.resamples
        for name, values in case["fisher"].items():
            # JSON has no infinity.
            assert_close(
                np.minimum(exact.tidy()[name].to_numpy(), 1e300), values, atol=0, name=name
            )
