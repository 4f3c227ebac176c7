"""What a search answers when it is repeated on other rows."""

from typing import NamedTuple

from leanfit.numerics.arrays import Bools


class Decision(NamedTuple):
    models: Bools  # by sample and term
    n_cut_short: int = 0  # the samples whose subset search ran out of time


def cut_short_notes(n_cut_short: int, n_samples: int, samples: str) -> list[str]:
    """Say so if some of the `samples`, such as "folds", got a model that is not proven best."""
    note = (
        f"Best subsets was cut short in {n_cut_short:,} of the {n_samples:,} {samples}, where its "
        "model is the best so far and not proven best. Give the search a larger `time_limit`."
    )
    return [note] if n_cut_short else []
