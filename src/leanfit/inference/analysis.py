"""What `anova` and `tukey` ask of a result of `aov`, which lives in the layer above."""

from abc import abstractmethod

from leanfit.design import Frame
from leanfit.formula import Term
from leanfit.inference.means import Differences
from leanfit.results import Checkable


class KnowsMeans(Checkable):
    """A result with its own way to the differences among a term's means."""

    frame: Frame

    @abstractmethod
    def differences(self, term: Term) -> Differences: ...


class Stratified(KnowsMeans):
    """An analysis with several errors, and so not one least-squares fit."""

    @abstractmethod
    def with_type(self, type: int) -> "Stratified":
        """The same analysis under another type of sums of squares."""
