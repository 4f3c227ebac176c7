"""Each number that `explain()` states is the contrast of predictions that it claims to be."""

import datetime
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf
from leanfit.display import Grid
from leanfit.prose.reading import Estimates, Reading, scale_of
from leanfit.prose.voice import PLAIN

CARS, TREES, BIRTHS = data("mtcars"), data("trees"), data("birthwt")
PENGUINS = data("penguins").drop_nulls()
AIR = data("airquality").drop_nulls().with_columns(date=pl.date(1973, "Month", "Day"))


def words(result, **options):
    return " ".join(str(result.explain(**options)).split())


def stated(pattern, text):
    """The numbers at each `#` of a phrase."""
    found = re.search(re.escape(pattern).replace(r"\#", r"(-?\d+(?:\.\d+)?(?:e-?\d+)?)"), text)
    assert found, text
    return [float(number) for number in found.groups()]


def predicted(fit, **values):
    """At some values, with the other columns as in the first row."""
    row = fit.frame.table.native.head(1).with_columns(**{k: pl.lit(v) for k, v in values.items()})
    return fit.predict(row)["fit"][0]


def assert_rounded(actual, expected):
    assert_close(actual, expected, rtol=5e-3)


def odds(chance):
    return chance / (1 - chance)


FITS = [
    ("mpg ~ wt * hp + factor(cyl)", CARS, None),
    ("mpg ~ wt * am * vs", CARS, None),
    ("log(mpg) ~ log(disp) * factor(gear) + sqrt(hp)", CARS, None),
    ("mpg ~ poly(wt, 3) + scale(qsec) + I(hp / 10) + log10(disp)", CARS, None),
    ("mpg ~ (wt + I(wt^2)) * am + I(hp * drat) + hp", CARS, None),
    ("mpg ~ 0 + factor(cyl) / wt + offset(qsec)", CARS, None),
    ("mpg ~ factor(cyl) * factor(gear)", CARS, None),
    ("mpg ~ wt + I(wt > 3) + pmax(hp - 100, 0)", CARS, None),
    ("body_mass_g ~ species * sex * flipper_length_mm", PENGUINS, None),
    ('body_mass_g ~ species + I(year * (species == "Gentoo"))', PENGUINS, None),
    ("low ~ lwt * smoke + race + age", BIRTHS, "binomial"),
    ("Days ~ Eth * Age", data("quine"), "quasipoisson"),
    ("Volume ~ Girth + log(Height)", TREES, "gamma"),
]


@pytest.mark.parametrize(("formula", "table", "family"), FITS, ids=[each[0] for each in FITS])
def test_every_effect_is_a_difference_of_predictions(formula, table, family):
    with ignoring_notes():
        fit = lf.glm(formula, table, family) if family else lf.lm(formula, table)
    effects = fit.reading().effects

    def linear(setting):
        columns = {
            each.name: pl.lit(each.text(at)).cast(table.schema[each.name])
            if each.is_factor
            else pl.lit(float(at))
            for each, at in setting.items()
        }
        row = table.head(1).with_columns(**columns)
        with ignoring_notes():
            found = fit.predict(row, **({"scale": "link"} if family else {}))["fit"][0]
        return np.nan if found is None else found

    def difference(moves, setting):
        if not moves:
            return linear(setting)
        move, *rest = moves
        start, end = ({**setting, move.variable: at} for at in (move.start, move.end))
        return difference(rest, end) - difference(rest, start)

    every = [effect for story in effects.stories for effect in story.effects]
    every += [effect for interaction in effects.interactions for effect in interaction]
    assert {each.moves[0].variable for each in every} == set(effects.layout.variables)
    expected = [difference(each.moves, each.setting) for each in every]
    assert_close([each.contrast.estimate for each in every], expected, rtol=1e-7, atol=1e-9)


def test_a_slope_within_a_group_has_the_interval_of_the_recoded_model():
    text = words(lf.lm("body_mass_g ~ flipper_length_mm * species", PENGUINS))
    recoded = lf.lm('body_mass_g ~ flipper_length_mm * relevel(species, "Gentoo")', PENGUINS)
    said = stated("and # higher (95% CI # to #, p < 0.0001) when `species` is `Gentoo`", text)
    assert_rounded(said, recoded.tidy().select("estimate", "conf_low", "conf_high").row(1))


def test_a_negative_slope_keeps_its_direction_in_the_interval():
    fit = lf.lm("mpg ~ wt + drat", CARS)
    _, wt, drat = fit.tidy().select("estimate", "conf_low", "conf_high").rows()
    assert_rounded(stated("# lower (95% CI # to # lower,", words(fit)), -np.take(wt, [0, 2, 1]))
    assert_rounded(stated("# higher (95% CI # lower to # higher,", words(fit)), np.abs(drat))
    assert "For `drat`, the data are compatible with a change in either direction" in words(fit)


@pytest.mark.parametrize("formula", ["mpg ~ wt * factor(cyl)", "mpg ~ 0 + factor(cyl) + wt * am"])
def test_each_groups_equation_gives_its_predictions(formula):
    fit = lf.lm(formula, CARS)
    *groups, equations = next(each for each in fit.sentences() if isinstance(each, Grid)).fields
    assert len(equations.cells) == (6 if "am" in formula else 3)
    for row, equation in enumerate(equations.cells):
        values = {field.header: float(field.cells[row]) for field in groups}
        constant, slope = re.fullmatch(r"mpg = (\S+) (. \S+) wt", equation).groups()
        by_hand = float(constant) + 3 * float(slope.replace(" ", ""))
        assert_close(by_hand, predicted(fit, wt=3.0, **values), rtol=1e-5)


@pytest.mark.parametrize(
    ("response", "base"), [("log(mpg)", np.e), ("log10(mpg)", 10), ("log(mpg, 2)", 2)]
)
def test_a_logged_response_changes_by_a_percentage(response, base):
    fit = lf.lm(f"{response} ~ wt", CARS)
    ratio = base ** (predicted(fit, wt=4.0) - predicted(fit, wt=3.0))
    said = stated("geometric mean of `mpg` is #% lower (ratio #,", words(fit))
    assert_rounded(said, [100 * (1 - ratio), ratio])


@pytest.mark.parametrize(
    ("term", "phrase", "start", "end"),
    [
        ("log(disp)", "for each doubling of `disp`", 100, 200),
        ("log2(qsec)", "for each doubling of `qsec`", 10, 20),
        ("log(qsec)", "for each 10% increase in `qsec`", 20, 22),
        ("log10(I(disp^3))", "for each doubling of `disp`", 100, 200),
        ("I(hp / 10)", "for each increase of 10 in `hp`", 100, 110),
        ("scale(hp)", "for each extra standard deviation (68.56) of `hp`", 0, CARS["hp"].std()),
    ],
)
def test_a_transformed_predictor_is_read_in_its_own_units(term, phrase, start, end):
    fit = lf.lm(f"mpg ~ {term}", CARS)
    name, text = re.search(r"`(\w+)`", phrase)[1], words(fit)
    change = predicted(fit, **{name: float(end)}) - predicted(fit, **{name: float(start)})
    size, way = re.search(rf"is (\S+) (\w+) \([^)]*\) {re.escape(phrase)}", text).groups()
    assert_rounded(float(size) * {"higher": 1, "lower": -1}[way], change)


def test_logs_on_both_sides_give_an_elasticity():
    fit = lf.lm("log10(Volume) ~ log2(Girth)", TREES)
    exponent = lf.lm("log(Volume) ~ log(Girth)", TREES).coef["log(Girth)"]
    assert_rounded(stated("power law with exponent #:", words(fit)), [exponent])


@given(st.integers(-9, 9), st.floats(1, 9.9), st.floats(-1e3, 1e3))
def test_the_step_suits_the_spread_of_the_predictor(power, mantissa, origin):
    x = (np.arange(20) / 19 + origin) * mantissa * 10.0**power
    fit = lf.lm("y ~ x", {"x": x, "y": np.arange(20) + np.sin(np.arange(20))})
    ((effect,),) = (story.effects for story in fit.reading().effects.stories)
    (move,) = effect.moves
    assert move.shape == "straight"
    assert np.ptp(x) / 1001 <= move.end - move.start <= np.ptp(x)
    assert_close(effect.contrast.estimate, fit.coef["x"] * (move.end - move.start), rtol=1e-6)


@pytest.mark.parametrize("formula", ["accel ~ x + I(x^2)", "accel ~ poly(x, 2)"])
def test_a_quadratic_is_read_by_its_turning_point(formula):
    x = np.linspace(0, 10, 40)
    table = pl.DataFrame({"x": x, "accel": np.sin(7 * x) - (x - 6.3) ** 2})
    _, linear, square = lf.lm("accel ~ x + I(x^2)", table).coef.values()
    fit = lf.lm(formula, table)
    assert_rounded(stated("a peak near #.", words(fit)), [-linear / (2 * square)])
    size, _, _, end, start = stated(
        "is # higher (95% CI # to #, p < 0.0001) where `x` is # rather than #,", words(fit)
    )
    assert_rounded(size, predicted(fit, x=end) - predicted(fit, x=start))


@pytest.mark.parametrize("convert", [lambda table: table, lambda table: table.to_pandas()])
def test_dates_are_spoken_as_dates(convert):
    fit, days = lf.lm("Temp ~ date", AIR), [datetime.date(1973, 6, 1), datetime.date(1973, 7, 1)]
    text = words(lf.lm("Temp ~ date", convert(AIR)))
    change = predicted(fit, date=days[1]) - predicted(fit, date=days[0])
    assert_rounded(stated("`Temp` is # higher", text), [change])
    assert "for each 30 days later in `date`" in text
    assert "where `date` is 1970-01-01. That lies outside the data" in text
    assert "from 1973-05-01 to 1973-09-30" in text


def test_odds_ratios_come_with_chances():
    fit = lf.glm("low ~ lwt + smoke", BIRTHS, "binomial")
    text = words(fit)
    (weight,) = stated("In the reference case, where `lwt` is # and", text)
    no, yes = (predicted(fit, lwt=weight, smoke=smoke) for smoke in (0, 1))
    said = stated("is #% where `smoke` is 0, and #% where it is 1", text)
    assert_rounded(said, [100 * no, 100 * yes])
    assert_rounded(stated("higher (odds ratio #,", text), [odds(yes) / odds(no)])


def test_an_exposure_makes_a_rate():
    random = np.random.default_rng(2)
    years, dose = random.uniform(1, 9, 60), random.uniform(0, 5, 60)
    table = pl.DataFrame({"years": years, "dose": dose, "n": random.poisson(years * 1.3**dose)})
    fit = lf.glm("n ~ dose + offset(log(years))", table, "poisson")
    low, high = (predicted(fit, dose=dose, years=1.0) for dose in (2.0, 3.0))
    said = stated("rate of `n` per unit of `years` is #% higher (rate ratio #,", words(fit))
    assert_rounded(said, [100 * (high / low - 1), high / low])
    at, rate = stated("Where `dose` is #, the rate of `n` per unit of `years` is # (", words(fit))
    assert_rounded(rate, predicted(fit, dose=at, years=1.0))


@pytest.mark.parametrize(
    ("fit", "back"),
    [
        (lf.lm("sqrt(Volume) ~ Girth", TREES), np.square),
        (lf.glm("Volume ~ Girth", TREES, "gamma"), float),
    ],
)
def test_an_awkward_scale_gets_an_example_in_the_users_units(fit, back):
    first, start, second, end = stated("is # where `Girth` is #, and # where it is #.", words(fit))
    assert_rounded([first, second], [back(predicted(fit, Girth=at)) for at in (start, end)])


def test_the_intercept_is_read_only_within_the_data():
    assert "That lies outside the data (`wt` runs from" in words(lf.lm("mpg ~ wt", CARS))
    text = words(lf.lm("scale(mpg) ~ scale(wt)", CARS))
    assert "outside" not in text
    said = stated("the mean of `mpg` where `wt` is #: # (", text)
    assert_rounded(said, [CARS["wt"].mean(), CARS["mpg"].mean()])
    assert "forces the mean of `mpg` to be 0" in words(lf.lm("mpg ~ 0 + wt", CARS))


def test_an_aliased_variable_is_not_said_to_be_held_fixed():
    text = words(quiet_lm("mpg ~ wt + lb + hp", CARS.with_columns(lb=pl.col("wt") * 1000)))
    assert "`lb` is fixed by the other predictors" in text
    assert "`wt` cannot change without `lb`" in text
    assert not re.search(r"`lb`[^.]* held fixed", text)


def test_a_covariance_matrix_gives_the_same_reading():
    fit = lf.lm("mpg ~ wt * factor(cyl)", CARS)
    root = fit.reading().estimates.root
    estimates = Estimates.of(fit.coefficients, root.T @ root)
    assert Reading(fit.frame, estimates, scale_of(fit.frame), PLAIN).blocks() == (
        fit.reading().blocks()
    )


def test_many_levels_and_many_terms_stay_short():
    random = np.random.default_rng(0)
    table = {f"x{n}": random.normal(size=900) for n in range(60)}
    table |= {"y": random.normal(size=900), "g": [f"g{n % 150}" for n in range(900)]}
    for formula in ("y ~ .", "y ~ g * x1", "y ~ (x1 + x2 + x3 + x4 + x5 + x6 + x7)^2"):
        blocks = lf.lm(formula, table).sentences()
        assert len(blocks) < 35
        assert all(len(each.fields[0].cells) <= 25 for each in blocks if isinstance(each, Grid))


def test_only_randomised_variables_are_causes():
    fit = lf.lm("len ~ supp + log(dose)", data("toothgrowth"))
    assert "estimated to make" not in words(fit)
    assert "not stated to be a random sample" in words(fit)
    text = words(fit, randomised="dose", random_sample="guinea pigs")
    assert "doubling `dose` is estimated to make" in text
    assert "where `supp` is `VC` rather than `OJ`" in text
    assert "a random sample of guinea pigs" in text
    with pytest.raises(lf.LeanfitError, match="Did you mean `dose`"):
        fit.explain(randomised=["doze"])


ODD = pl.DataFrame(
    {
        "y": [1.0, 3, 2, 5, 4, 7, 9, 8],
        "a b": [0.0, 0, 0, 0, 0, 0, 1, 50],
        "one": [1.0] * 8,
        "gap": [1.0, None, 3, 4, None, 6, 8, 7],
        "<b>": ["$x$", "[/bold]"] * 4,
        "x": [1.0, 2, 3, 4, 5, 6, 7, 8],
    }
)


@pytest.mark.parametrize("style", ["plain", "apa", "estimates"])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ 0",
        "y ~ one",
        "y ~ one * x",
        "one ~ x",
        "x ~ I(2 * x)",
        "y ~ `a b` * `<b>`",
        "y ~ is.na(gap) + ifelse(is.na(gap), 0, gap)",
        "y ~ factor(x)",
        "y ~ poly(x, 7)",
        "y ~ sin(pi * x / 3) + cos(pi * x / 3)",
        "y ~ x:`<b>`",
        "y ~ 0 + `<b>`:I(x > 4)",
        "y ~ x + factor(round(x / 3))",
        "y ~ as.numeric(factor(x))",
        "y ~ as.numeric(factor(x)) + I(x^2)",
        "1 / y ~ I(1 / x)",
    ],
)
def test_awkward_models_are_explained_without_holes(formula, style):
    fit = quiet_lm(formula, ODD)
    text = f"{words(fit, style=style)} {fit.headline()[0].text}"
    assert not re.search(r"\b(nan|NaN|[Ii]nf|None)\b|\(\)|[(=] ?[,)]|is [.,(]|  |: \.", text)
