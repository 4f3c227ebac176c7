"""The estimators in scikit-learn's pipelines, cross-validation and searches."""

import pickle

import numpy as np
import pytest
from support import assert_close

import leanfit as lf

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from leanfit.sklearn import FormulaClassifier, FormulaRegressor

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

PENGUINS = lf.dataset("penguins").drop_nulls()
X, MASS = PENGUINS.drop("body_mass_g"), PENGUINS["body_mass_g"].to_numpy()


@pytest.mark.parametrize("table", [X, X.to_pandas().set_axis(range(999, 666, -1))])
def test_the_search_is_repeated_in_each_fold(table):
    folds = np.arange(len(MASS)) % 4
    estimator = FormulaRegressor(search="stepwise", search_options={"criterion": "bic"})
    theirs = cross_val_predict(estimator, table, MASS, cv=PredefinedSplit(folds))
    search = lf.stepwise(lf.lm("body_mass_g ~ .", PENGUINS), criterion="bic")
    assert_close(theirs, lf.cross_validate(search, folds).augment()[".predicted"])


def test_arrays_and_weights_in_a_pipeline():
    values, weights = X[:, 2:5].to_numpy().copy(), np.arange(len(MASS)) % 3
    values[::9, 1] = np.nan
    ours, theirs = (
        make_pipeline(SimpleImputer(), each).fit(
            values, MASS, **{f"{type(each).__name__.lower()}__sample_weight": weights}
        )
        for each in (FormulaRegressor("x0 + x1 + x2"), LinearRegression())
    )
    assert_close(pickle.loads(pickle.dumps(ours)).predict(values), theirs.predict(values))


def test_a_grid_chooses_among_formulas():
    formulas = ["~ year", "mass ~ s(flipper_length_mm) + species * sex"]
    cv = PredefinedSplit(np.arange(len(MASS)) % 3)
    grid = GridSearchCV(FormulaRegressor(), {"formula": formulas}, cv=cv).fit(X, MASS)
    assert grid.best_params_["formula"] == formulas[1]
    assert grid.best_estimator_.fit_.formula.startswith("mass ~")


@pytest.mark.parametrize("name", ["y", "y_"])
def test_a_column_called_y_stays_a_predictor(name):
    fit = FormulaRegressor().fit(X.rename({"bill_depth_mm": name}), MASS).fit_
    assert name in fit.terms


def test_chances_follow_the_order_of_the_classes():
    estimator = FormulaClassifier("~ bill_depth_mm + species").fit(X.drop("sex"), X["sex"])
    fit = lf.glm("sex ~ bill_depth_mm + species", X, "binomial")
    assert list(estimator.classes_) == ["female", "male"]
    assert_close(estimator.predict_proba(X.drop("sex"))[:, 1], fit.fitted)


def test_a_tree_takes_any_number_of_classes():
    rows, classes = X.drop("species"), X["species"].rank("dense").to_numpy() * 5
    with pytest.raises(lf.LeanfitError, match="two classes"):
        FormulaClassifier().fit(rows, classes)
    assert clone(FormulaClassifier(model="tree")).fit(rows, classes).score(rows, classes) > 0.95


def test_a_transformed_response_is_refused():
    with pytest.raises(lf.LeanfitError, match="TransformedTargetRegressor"):
        FormulaRegressor("log(y) ~ .").fit(X, MASS)
