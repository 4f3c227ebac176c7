"""Say where several searches disagree, and whether correlated predictors are why."""

import numpy as np

from leanfit.errors import quoted
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Bools, Floats
from leanfit.selection.hypotheses import CORRELATED

_MOST_PAIRS = 4
_MOST_NAMED = 12


def disagreement(maximal: Fit, picks: Bools) -> str:
    """A few sentences, given a row of terms for each method."""
    terms, is_picked = np.array(maximal.terms, dtype=object), np.asarray(picks.any(axis=0))
    is_disputed = np.asarray(is_picked & ~picks.all(axis=0))
    if not is_disputed.any():
        return "All the methods chose the same terms."
    # No method chose such a term for its own sake, so its correlations explain nothing.
    is_needed = maximal.frame.design.formula.hierarchy.needed_by(picks)
    is_held_in = is_disputed & ~(picks & ~is_needed).any(axis=0)
    is_open = is_disputed & ~is_held_in
    links = maximal.term_correlations * _are_separate(maximal) * is_picked * is_open[:, None]
    links[links < CORRELATED] = 0.0
    # One term can stand in for another only in a model that has the one and lacks the other.
    stand_ins = links * (~picks.T @ picks)
    companions = links * ~stand_ins.any(axis=1, keepdims=True) * (stand_ins.T == 0)
    sentences = [f"The methods disagree about {quoted(terms[is_disputed], most=_MOST_NAMED)}."]
    if is_held_in.any():
        verb, it = ("is", "it") if is_held_in.sum() == 1 else ("are", "them")
        sentences.append(
            f"{quoted(terms[is_held_in])} {verb} kept only where a higher term needs {it}."
        )
    if stand_ins.any():
        sentences.append(
            "Correlated predictors can stand in for each other, as may happen with "
            f"{_closest_pairs(maximal, stand_ins)}."
        )
    if companions.any():
        sentences.append(
            "Correlated predictors may help only together, which a search that moves one at a "
            f"time can miss, as with {_closest_pairs(maximal, companions)}."
        )
    if (is_apart := is_open & ~links.any(axis=1)).any():
        where = "That" if len(sentences) == 1 else f"For {quoted(terms[is_apart])}, it"
        sentences.append(
            f"{where} is not down to correlation with the other terms: the methods probably ask "
            "for different amounts of evidence."
        )
    return " ".join(sentences)


def _are_separate(fit: Fit) -> Bools:
    """Which pairs of terms share no variable. A term is bound to go with its own square."""
    columns = [set(term.columns) for term in fit.frame.design.formula.terms]
    return np.array([[one.isdisjoint(other) for other in columns] for one in columns])


def _closest_pairs(fit: Fit, links: Floats) -> str:
    """Name each linked term with its closest partner, the closest pairs first."""
    terms, strongest = fit.terms, links.max(axis=1)
    pairs: dict[frozenset[int], str] = {}
    for term in np.argsort(-strongest, kind="stable")[: np.count_nonzero(strongest)].tolist():
        other = int(links[term].argmax())
        phrase = f"{quoted([terms[term], terms[other]])} (|r| = {strongest[term]:.2f})"
        pairs.setdefault(frozenset([term, other]), phrase)
    return "; ".join(list(pairs.values())[:_MOST_PAIRS])
