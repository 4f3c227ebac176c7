"""A model's coefficients in the user's units.

Every figure is a contrast of the linear predictor between stated values of the variables, so the
same code reads any formula. A kind of fit supplies its `Estimates` and its `Scale` to a `Reading`.
"""

from leanfit.prose.reading.contrasts import Estimates
from leanfit.prose.reading.reach import model_limits
from leanfit.prose.reading.reading import Readable, Reading
from leanfit.prose.reading.scales import Scale, scale_of

__all__ = ["Estimates", "Readable", "Reading", "Scale", "model_limits", "scale_of"]
