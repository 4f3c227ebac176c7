"""What a transform learned is reused in prediction."""

from support import assert_close, assert_columns, cases, fit_of


@cases("transforms")
def test_prediction_reuses_what_was_learned(case):
    fit = fit_of(case)
    assert_close(list(fit.coef.values()), case["estimate"])
    assert_columns(fit.predict(case["new"]), case["predict"])
    one_row = {name: values[:1] for name, values in case["new"].items()}
    assert_close(fit.predict(one_row)["fit"], case["predict"]["fit"][:1])
