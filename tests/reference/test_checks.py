"""`check`, `vif` and `boxcox` against R."""

from support import assert_close, assert_columns, cases, data, fit_of, ignoring_notes

import leanfit as lf


@cases("checks")
def test_checks_agree_with_r(case):
    model = case["model"]
    if "family" in model:
        with ignoring_notes():
            fit = lf.glm(model["formula"], data(model["data"]), model["family"])
    else:
        fit = fit_of(case)
    found = {each.check: each for each in fit.check(case.get("order", True)).findings}
    for check, expected in case["checks"].items():
        assert_close([found[check].statistic, found[check].p_value], expected, 1e-5, 0, check)
    if "vif" in case:
        assert_columns(lf.vif(fit).tidy(), case["vif"], 1e-6)
    if "boxcox" in case:
        profile, expected = lf.boxcox(fit), dict(case["boxcox"])
        assert_close(profile.tidy().filter(power=0)["log_lik"], [expected.pop("at_log")])
        for name, value in expected.items():
            assert_close(profile.glance()[name], [value], 1e-6, 1e-5, name)
