"""Tell which known curve a formula is, however it is spelt, by comparing their values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from leanfit.design.arithmetic import program_of
from leanfit.design.known_curves import KNOWN_CURVES, KnownCurve
from leanfit.numerics.arrays import quiet
from leanfit.numerics.nonlinear.tape import Program

_PROBES = 3


class Match(NamedTuple):
    curve: KnownCurve
    places: Mapping[str, int]  # of the program's parameter that plays each of the curve's
    inputs: tuple[int, ...]  # likewise for the curve's inputs, of which x is the last


@quiet
def recognise(program: Program) -> Match | None:
    """One of the curve's parameters may be a number, as the asymptote of a proportion is 1."""
    size = len(program.outputs) - 1
    n_inputs = len(program.argument_slots) - size
    probes = np.random.default_rng(0).uniform(0.5, 1.5, (size + n_inputs, _PROBES))
    wanted = program.value(list(probes))
    numbers = dict.fromkeys([1.0, *(each for each in program.slots if each is not None)])
    for curve, held in _candidates(size, n_inputs, list(numbers)):
        roles = [name for name in curve.meanings if name not in held]
        orders = np.array(list(permutations(range(size))))
        values = dict(zip(roles, probes[orders.T], strict=True)) | held
        for inputs in permutations(range(n_inputs)):
            arguments = [*(values[name] for name in curve.meanings), *probes[size:][list(inputs)]]
            gaps = np.abs(program_of(curve).value(arguments) / wanted - 1).max(axis=1)
            if len(alike := np.flatnonzero(gaps < 1e-10)):
                places = dict(zip(roles, orders[alike[0]].tolist(), strict=True))
                return Match(curve, places, inputs)
    return None


def _candidates(
    size: int, n_inputs: int, numbers: Sequence[float]
) -> Iterator[tuple[KnownCurve, dict[str, float]]]:
    curves = [curve for curve in KNOWN_CURVES if len(curve.inputs) == n_inputs]
    yield from ((curve, {}) for curve in curves if len(curve.meanings) == size)
    for curve in (curve for curve in curves if len(curve.meanings) == size + 1):
        yield from ((curve, {name: number}) for name in curve.meanings for number in numbers)
