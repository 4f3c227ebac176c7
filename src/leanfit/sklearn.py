"""Estimators for scikit-learn's pipelines and cross-validation. Any search is part of `fit`."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

import leanfit as lf
from leanfit.data import as_table
from leanfit.data.sources import is_table
from leanfit.errors import missing_extra, require_choice
from leanfit.formula import parse_formula
from leanfit.formula.syntax import Name

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError:
    raise missing_extra("`leanfit.sklearn`", "sklearn") from None

__all__ = ["FormulaClassifier", "FormulaRegressor"]

_SEARCHES = ("stepwise", "simplify", "best_subsets", "select")


class _FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        formula: str = "~ .",
        model: str | None = None,
        options: Mapping[str, Any] | None = None,
        search: str | None = None,
        search_options: Mapping[str, Any] | None = None,
    ) -> None:
        """Describe the model, and any search within it.

        Args:
            formula: A right side, such as `"~ log(x) * g"`. An array's columns are x0, x1, x2...
            model: As in `lf.model`.
            options: For that model, such as `{"family": "poisson"}`.
            search: `"stepwise"`, `"simplify"`, `"best_subsets"` or `"select"`.
            search_options: For that search, such as `{"criterion": "bic"}`.
        """
        self.formula = formula
        self.model = model
        self.options = options
        self.search = search
        self.search_options = search_options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, response: Any, weights: Any, **defaults: Any) -> Self:
        table = as_table(self._table(X, reset=True))
        if len(response) != table.n_rows:
            raise lf.LeanfitError(f"`y` has {len(response):,} values for {table.n_rows:,} rows.")
        name, right = self._sides(table.names)
        options = {**defaults, **(self.options or {})}
        if weights is not None:
            options["weights"] = np.asarray(weights, dtype=float)
        rows = table.extended({name: response})
        self.fit_ = lf.model(f"{Name(name)} ~ {right}", rows, self.model, **options)
        self.selection_ = None
        if self.search is not None:
            search = getattr(lf, require_choice("search", self.search, _SEARCHES))
            self.selection_ = search(self.fit_, **(self.search_options or {}))
            self.fit_ = self.selection_.model
        return self

    def _sides(self, columns: tuple[str, ...]) -> tuple[str, str]:
        """The response's name, and the right side."""
        left, tilde, right = self.formula.partition("~")
        if not (tilde and left.strip()):
            name = "y"
            while name in columns:
                name += "_"
            return name, right or left
        if not isinstance(response := parse_formula(self.formula).left, Name):
            raise lf.LeanfitError(
                "Predictions must be on the scale of `y`, so leave out the formula's left side. "
                "To transform it, use scikit-learn's `TransformedTargetRegressor`."
            )
        return response.name, right

    def _table(self, X: Any, reset: bool) -> Any:
        if is_table(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if hasattr(self, "feature_names_in_"):
                return X
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(values.shape[1])])
        return pl.DataFrame(dict(zip(names, values.T.astype(float), strict=True)))

    def _predicted(self, X: Any) -> Any:
        check_is_fitted(self, "fit_")
        return self.fit_.predict(self._table(X, reset=False))


class FormulaRegressor(RegressorMixin, _FormulaEstimator):  # type: ignore[misc]
    """A model of a number. After `fit`, `fit_` is the model, and `selection_` any search."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, column_or_1d(y, dtype=float, warn=True), sample_weight)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """NaN for a row that lacks a predictor."""
        return np.array(self._predicted(X)["fit"], dtype=float)


class FormulaClassifier(ClassifierMixin, _FormulaEstimator):  # type: ignore[misc]
    """A binomial model of two classes, or with `model="tree"` a tree for any number."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_classification_targets(y := column_or_1d(y, warn=True))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.model == "tree":
            return self._fit(X, self.classes_.astype(str).astype(object)[codes], sample_weight)
        if len(self.classes_) != 2:
            raise lf.LeanfitError(
                f'A binomial model needs two classes, not {len(self.classes_)}. Try `model="tree"`.'
            )
        return self._fit(X, codes.astype(float), sample_weight, family="binomial")

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`, and NaN for a row that lacks a predictor."""
        predicted = self._predicted(X)
        if self.model == "tree":
            columns = [predicted[f"probability[{name}]"] for name in self.classes_.astype(str)]
            return np.array(columns, dtype=float).T
        chance = np.asarray(predicted["fit"], dtype=float)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self.predict_proba(X)
        if (is_open := np.isnan(chances).any(axis=1)).any():
            raise lf.LeanfitError(
                f"Row {is_open.argmax() + 1} has no class, as it lacks a predictor or is unlike "
                "any fitted row. Impute missing values earlier in the pipeline."
            )
        return np.asarray(self.classes_[chances.argmax(axis=1)])
