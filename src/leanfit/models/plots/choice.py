"""The figures that best show a fit in a report."""

from leanfit.charts.curves import MOST_BANDS, MOST_TRACES
from leanfit.design import Frame
from leanfit.display import Picture
from leanfit.models.fit import Fit
from leanfit.models.plots.curves import estimable_inputs
from leanfit.models.plots.inputs import Inputs
from leanfit.prose.model import sample_phrase


def model_pictures(fit: Fit) -> list[Picture]:
    """The line for one predictor, slopes for an ANCOVA, an interaction, or effects."""
    views = fit.views()
    return [views[kind](fit) for kind in _model_kinds(fit) if kind in views]


def check_pictures(fit: Fit) -> list[Picture]:
    """The four panels; residuals by predictor if those could hide a bend; and calibration."""
    views, predictors = fit.views(), Inputs(fit).predictors
    kinds = ["residuals", "calibration"] if predictors else ["residuals"]
    if len(predictors) > 1 and not all(each.levels for each in predictors):
        kinds.insert(1, "predictors")
    return [views[kind](fit) for kind in kinds if kind in views]


def noting_sample(frame: Frame, pictures: list[Picture]) -> list[Picture]:
    """Say on each figure of a streamed fit that it shows only some of the rows."""
    if sample := sample_phrase(frame):
        from leanfit.charts.style import headnote

        for picture in pictures:
            headnote(picture.figure, f"Any rows shown are from {sample}")
    return pictures


def _model_kinds(fit: Fit) -> list[str]:
    inputs = estimable_inputs(fit)
    predictors = inputs.predictors
    if len(predictors) < 2:
        return ["fit"] if predictors else []
    n_levels = sorted(len(each.levels) for each in predictors)
    are_crossed = [bool(inputs.partners(each)) for each in predictors]
    if len(predictors) == 2:
        if n_levels[0] == 0 < n_levels[1] <= (MOST_TRACES if all(are_crossed) else MOST_BANDS):
            return ["fit"]
        return ["interaction" if all(are_crossed) else "effects"]
    terms = fit.frame.design.formula.terms
    if len(predictors) == 3 and any(len(term.columns) == 3 for term in terms):
        return ["interaction"]
    # Beside an interaction, a main effect's coefficient is easily misread.
    return ["effects"] if any(are_crossed) else ["effects", "coefficients"]
