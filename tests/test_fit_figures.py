"""The figures of fits and searches show the right numbers, in the user's words."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from drawn import band_at, dots, lines, words
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, data, quiet_lm

import leanfit as lf
from leanfit.models.plots.choice import check_pictures, model_pictures
from leanfit.models.plots.views import CURVE_VIEWS, RESIDUAL_VIEWS

PENGUINS = data("penguins").drop_nulls()
TREES, CARS = data("trees"), data("mtcars")
MIXED = lf.lm("body_mass_g ~ flipper_length_mm * species + bill_depth_mm + sex", PENGUINS)
LOGISTIC = lf.glm("sex ~ body_mass_g + bill_depth_mm + species", PENGUINS, family="binomial")


def slopes(axes):
    return [(y[-1] - y[0]) / (x[-1] - x[0]) for x, y in lines(axes)]


def names(ticks):
    return [tick.get_text().replace("\n", "") for tick in ticks]


def test_the_default_is_four_panels_and_mcheck_is_the_first_two():
    figure, pair = MIXED.plot(), lf.mcheck(MIXED)
    assert_close(dots(figure.axes[0]), [MIXED.fitted, MIXED.residuals])
    standardised = MIXED.augment()[".std_residual"].to_numpy()
    assert_close(dots(figure.axes[2]), [MIXED.fitted, np.sqrt(np.abs(standardised))])
    assert (len(figure.axes), len(pair.axes)) == (4, 2)
    for one, other in zip(figure.axes, pair.axes, strict=False):
        assert_close(dots(one), dots(other))


def test_a_balanced_design_shows_cooks_distances_in_place_of_leverage():
    figure = lf.lm("breaks ~ wool * tension", data("warpbreaks")).plot()
    assert figure.axes[3].get_ylabel() == "Cook's distance"


def test_the_line_has_both_bands_over_the_data():
    fit = lf.lm("Volume ~ Girth", TREES)
    (axes,) = fit.plot("fit").axes
    ((x, _),) = lines(axes)
    wanted = fit.predict({"Girth": x}, "prediction")
    assert_close([line.get_ydata() for line in axes.lines[:2]], [wanted["lower"], wanted["upper"]])
    assert_close(dots(axes), [TREES["Girth"], TREES["Volume"]])
    bare = fit.plot("fit", interval=None, data=False).axes[0]
    assert (len(bare.lines), len(bare.collections)) == (1, 0)


def test_slopes_are_parallel_or_separate_as_the_model_says():
    parallel = lf.lm("body_mass_g ~ flipper_length_mm + species", PENGUINS)
    assert_close(slopes(parallel.plot("fit").axes[0]), [parallel.coef["flipper_length_mm"]] * 3)
    (axes,) = parallel.update(". ~ flipper_length_mm * species").plot("fit").axes
    for (x, y), name in zip(lines(axes), names(axes.get_legend().get_texts()), strict=True):
        own = PENGUINS.filter(species=name)
        length = own["flipper_length_mm"]
        assert (x[0], x[-1]) == (length.min(), length.max())
        assert_close(y, np.polyval(np.polyfit(length, own["body_mass_g"], 1), x))


def test_an_interaction_plot_shows_the_cell_means():
    table = data("warpbreaks")
    (axes,) = lf.lm("breaks ~ wool * tension", table).plot("interaction").axes
    tensions = names(axes.get_xticklabels())
    for (_, y), wool in zip(lines(axes), "AB", strict=True):
        assert_close(y, [table.filter(wool=wool, tension=t)["breaks"].mean() for t in tensions])


def test_each_panel_of_a_third_factor_has_its_own_rows():
    fit = lf.lm("body_mass_g ~ flipper_length_mm * species * sex", PENGUINS)
    figure = fit.plot("interaction", "flipper_length_mm", "species", "sex", data=True)
    for axes, sex in zip(figure.axes, ("female", "male"), strict=True):
        own = PENGUINS.filter(sex=sex, species="Adelie")
        assert axes.get_title() == f"sex = {sex}"
        assert_close(dots(axes), [own["flipper_length_mm"], own["body_mass_g"]])


@given(st.integers(0, 1000), st.floats(1e-3, 1e6))
def test_dots_in_an_effect_plot_keep_their_residuals(seed, unit):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, 21)) * [[unit], [1], [1]]
    fit = lf.lm("y ~ x + z", {"x": x, "z": z, "y": z + noise})
    across, up = dots(fit.plot("effects", "x").axes[0])
    held = fit.predict({"x": across, "z": np.full(21, np.median(z))})["fit"]
    assert_close(up - held.to_numpy(), fit.residuals, atol=1e-9)


def test_effects_share_a_scale_and_say_what_is_held():
    figure = MIXED.plot("effects")
    assert [a.get_xlabel() for a in figure.axes] == ["flipper_length_mm", "bill_depth_mm", "sex"]
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    assert "species = Adelie, bill_depth_mm = 17.3" in words(figure)


def test_a_transformed_response_can_be_drawn_in_its_own_units():
    fit = lf.lm("log(Volume) ~ Girth", TREES)
    logged, raw = (fit.plot("fit", back_transform=flag).axes[0] for flag in (False, True))
    assert (logged.get_ylabel(), raw.get_ylabel()) == ("log(Volume)", "Volume")
    assert_close(dots(raw)[1], TREES["Volume"])
    assert_close(lines(raw)[0][1], np.exp(lines(logged)[0][1]))
    assert_close(band_at(raw, 8.3), np.exp(band_at(logged, 8.3)))
    assert "interval of the median" in words(raw.figure)


def test_a_wide_logged_predictor_has_a_log_axis():
    x = np.geomspace(0.5, 500, 30)
    (axes,) = lf.lm("y ~ log(x)", {"x": x, "y": np.sin(x)}).plot("fit").axes
    assert axes.get_xscale() == "log"
    assert names(axes.get_xticklabels()) == ["1", "3", "10", "30", "100", "300"]


def test_weights_size_the_dots_and_scale_the_residuals():
    fit = lf.lm("Volume ~ Girth", TREES, weights="Height")
    figure, weights = fit.plot("fit"), TREES["Height"].to_numpy()
    areas = figure.axes[0].collections[0].get_sizes()
    assert_close(areas / areas[0], weights / weights[0])
    assert "prediction interval" not in words(figure)
    assert_close(dots(fit.plot("mcheck").axes[0])[1], np.sqrt(weights) * fit.residuals)


def test_counts_are_moved_to_a_common_exposure():
    fit = lf.glm("carb ~ hp + offset(log(cyl))", CARS, family="poisson")
    assert_close(dots(fit.plot("fit").axes[0])[1], CARS["carb"] * 6 / CARS["cyl"])


def test_adjusted_proportions_keep_their_odds_against_the_fit():
    table = data("esoph")
    fit = lf.glm("cbind(cases, controls) ~ age + alcohol", table, family="quasibinomial")
    _, shares = dots(fit.plot("effects", "age").axes[0])
    ratios = np.exp([fit.coef.get(f"alcohol[{level}]", 0) for level in table["alcohol"]])
    assert_close(shares, table["cases"] / (table["cases"] + table["controls"].to_numpy() * ratios))


def test_yes_and_no_are_summarised_as_shares():
    (axes,) = lf.glm("am ~ factor(cyl)", CARS, family="binomial").plot("fit").axes
    assert_close(dots(axes, 1)[1], [8 / 11, 3 / 7, 2 / 14])


def test_dates_are_shown_as_dates_and_can_order_the_residuals():
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(40 * n) for n in range(31)]
    fit = lf.lm("Volume ~ day + Girth", TREES.with_columns(day=pl.Series(days[::-1])))
    assert "2022" in names(fit.plot("fit", "day").axes[0].get_xticklabels())
    assert "day = 2021-08-23" in words(fit.plot("fit", "Girth"))
    assert_close(fit.plot("order", "day").axes[0].lines[0].get_ydata(), fit.residuals[::-1])


def test_rows_keep_the_users_labels_and_places():
    table = pd.DataFrame(TREES.to_dict(as_series=False), index=[f"t{n}" for n in range(31)])
    table.loc["t3", "Girth"] = np.nan
    (axes,) = lf.lm("Volume ~ Girth", table).plot("order").axes
    assert dots(axes)[0].tolist() == [n for n in range(1, 32) if n != 4]
    assert "t30" in names(axes.texts)


def test_residuals_can_be_set_against_a_column_outside_the_model():
    fit = lf.lm("Volume ~ Girth", TREES)
    assert_close(dots(fit.plot("predictors", "Height").axes[0]), [TREES["Height"], fit.residuals])


def test_aliased_columns_and_nested_factors_leave_a_line_to_draw():
    fit = quiet_lm("Volume ~ Girth + twice", TREES.with_columns(twice=2 * pl.col("Girth")))
    assert_close(slopes(fit.plot("fit").axes[0]), [fit.coef["Girth"]])
    assert "no estimate" in words(fit.plot("coefficients"))
    # The commonest town is not in the commonest region.
    towns = list("aaaaaaaaabbbbbbbbcccccccddddddd")
    places = TREES.with_columns(town=pl.Series(towns), region=pl.Series([t > "a" for t in towns]))
    fit = quiet_lm("Volume ~ Girth + region + town", places)
    assert_close(slopes(fit.plot("effects", "Girth").axes[0]), [fit.coef["Girth"]])


def coefficient_marks(axes):
    """The estimate, and the ends of the interval, from the top row down."""
    estimates = np.concatenate([line.get_xydata() for line in axes.lines[1:]])
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    return [estimates[estimates[:, 1].argsort(), 0], *ends.T]


@pytest.mark.parametrize(
    ("fit", "shown"), [(MIXED, np.asarray), (LOGISTIC, np.exp)], ids=["lm", "glm"]
)
def test_coefficients_are_those_of_the_table(fit, shown):
    (axes,) = fit.plot("coefficients", scaled=False, level=0.9).axes
    table = fit.tidy(level=0.9)[1:]
    assert names(axes.get_yticklabels()) == table["term"].to_list()
    wanted = table.select("estimate", "conf_low", "conf_high").to_numpy().T
    assert_close(coefficient_marks(axes), shown(wanted))


def test_scaled_coefficients_name_their_step():
    fit = lf.lm("mpg ~ hp + am", CARS)
    (axes,) = fit.plot("coefficients").axes
    assert names(axes.get_yticklabels()) == ["hp (per 70)", "am"]
    assert_close(coefficient_marks(axes)[0], [70 * fit.coef["hp"], fit.coef["am"]])


def test_the_plane_joins_each_point_to_its_fitted_value():
    fit = lf.lm("Volume ~ Girth + Height", TREES)
    (axes,) = fit.plot("plane").axes
    stems = np.concatenate([line.get_data_3d()[2].reshape(-1, 3)[:, :2] for line in axes.lines])
    assert_close(np.sort(stems[:, 0] - stems[:, 1]), np.sort(fit.residuals))


def test_the_map_finds_its_columns():
    table = TREES.with_columns(Lon=pl.col("Girth"), Lat=pl.col("Height") / 2)
    fit = lf.lm("Volume ~ Girth", table)
    marks = fit.plot("map").axes[0].collections[0]
    drawn = sorted(
        zip(np.asarray(marks.get_array()), *np.asarray(marks.get_offsets()).T, strict=True)
    )
    assert_close(drawn, sorted(zip(fit.residuals, table["Lon"], table["Lat"], strict=True)))


def test_calibration_compares_means_within_bins():
    fit = lf.glm("breaks ~ tension", data("warpbreaks"), family="quasipoisson")
    expected, observed = fit.plot("calibration").axes[0].lines[0].get_data()
    assert_close([expected, observed], [[390 / 18, 475 / 18, 655 / 18]] * 2, 1e-7)


def test_quantile_residuals_of_a_true_model_are_standard_normal_and_seeded():
    random = np.random.default_rng(3)
    x = random.normal(size=1500)
    fit = lf.glm("y ~ x", {"x": x, "y": random.poisson(np.exp(x - 1))}, family="poisson")
    first, again, other = (dots(fit.plot("quantiles", seed=s).axes[0]) for s in (1, 1, 2))
    assert np.abs(first[1] - first[0])[50:-50].max() < 0.15
    assert (first == again).all()
    assert (first != other).any()


def test_a_sample_is_declared_and_keeps_the_outlier():
    x, z, y = np.random.default_rng(0).normal(size=(3, 30_000))
    y[123] = 40
    figure = lf.lm("y ~ x + z", {"x": x, "z": z, "y": y}).plot("fit")
    across, up = dots(figure.axes[0])
    assert f"{len(across):,} of 30,000 rows" in words(figure)
    assert across[up.argmax()] == x[123]


@pytest.mark.parametrize("kind", ["fit", "effects", "predictors", "coefficients", "added"])
def test_awkward_names_and_thirty_levels_stay_whole_and_inside_the_figure(kind):
    x, y = np.random.default_rng(0).normal(size=(2, 120))
    levels = [f"$v^$ is a long name for level {n % 30}" for n in range(120)]
    table = {"$a_b^$": x, "_g": levels, "y" * 90: x + y}
    figure = lf.lm(f"{'y' * 90} ~ `$a_b^$` + `_g`", table).plot(kind)
    assert "$a_b^$" in words(figure)
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert 0 <= box.x0 < box.x1 <= width < 12
    assert 0 <= box.y0 < box.y1 <= height
    assert min(axes.get_position().height for axes in figure.axes) * height > 1.4


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("mpg ~ 1", []),
        ("mpg ~ wt", ["It falls from 29.2 at wt = 1.513 to 8.3 at wt = 5.424."]),
        ("mpg ~ wt * factor(am)", ["Where am is 1, it falls from 32.5 at wt = 1.513"]),
        ("mpg ~ wt + hp + drat", ["against wt, hp and drat", "lies below 0 for wt and hp."]),
    ],
)
def test_a_report_gets_few_pictures_whose_alt_text_says_what_they_show(formula, said):
    for picture, text in zip(lf.lm(formula, CARS).pictures(), said, strict=True):
        assert text in picture.alt
        assert picture.caption


def test_the_pictures_of_the_checks_suit_the_model():
    (panel,) = lf.lm("Volume ~ Girth", TREES).check_pictures()
    assert "The largest is 9.59, in row 31." in panel.alt
    assert [len(picture.figure.axes) for picture in LOGISTIC.check_pictures()] == [4, 3, 1]


def test_the_path_of_a_search_is_its_criterion():
    search = lf.stepwise(lf.lm("mpg ~ .", CARS))
    ((picture,), steps) = search.pictures(), search.tidy()
    assert_close(picture.figure.axes[0].lines[0].get_ydata(), steps["aic"])
    assert "from 163.7 to 154.1 in 7 steps" in picture.alt


class Bare:
    """A fit that is no `Regression`: it has no leverage, and no intervals."""

    def __init__(self, fit):
        shared = "frame fitted residuals family link aliased_terms chosen_by expected observed"
        self.__dict__ |= {name: getattr(fit, name) for name in shared.split()}
        self.predict = lambda new, interval, level: fit.predict(new)

    def views(self):
        return RESIDUAL_VIEWS | CURVE_VIEWS


def test_the_views_serve_any_fit_that_predicts():
    fit = lf.lm("Volume ~ Girth + Height", TREES)
    (effects,), (panel, _) = model_pictures(Bare(fit)), check_pictures(Bare(fit))
    assert_close(slopes(effects.figure.axes[1]), [fit.coef["Height"]])
    assert "interval" not in words(effects.figure)
    assert_close(dots(panel.figure.axes[3]), [np.arange(1, 32), fit.residuals])


def test_a_figure_survives_pickling():
    figure = MIXED.plot("fit")
    assert words(pickle.loads(pickle.dumps(figure))) == words(figure)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["sex"], {}, "The kind comes first"),
        (["calibration"], {}, "no figure of the kind"),
        (["fit", "speces"], {}, "Did you mean `species`"),
        (["fit", "sex", "sex"], {}, "each variable once"),
        (["fit", ["sex"]], {}, "text of its own"),
        (["fit"], {"levle": 0.9}, "Did you mean `level`"),
        (["fit"], {"level": 95}, "level"),
        (["fit"], {"interval": "wide"}, "interval"),
        (["fit"], {"back_transform": True}, "the response is `body_mass_g`"),
        (["quantiles", "sex"], {}, "takes no variables"),
        (["plane", "sex"], {}, "two numeric predictors"),
        (["added", "island"], {}, "no term `island`"),
        (["map"], {}, "Name the longitude"),
        (["map", "body_mass_g", "bill_depth_mm"], {}, "in degrees"),
    ],
)
def test_a_wrong_request_leads_to_the_fix(arguments, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        MIXED.plot(*arguments, **options)
