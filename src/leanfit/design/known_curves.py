"""The curves that have a name, a meaning for each parameter, and a way to find starting values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Numbers


class Scales:
    """Values worth trying, from the spread of x. `middles` and `early` lie along their own axis."""

    def __init__(self, x: Floats) -> None:
        low, high = x.min(), x.max()
        self.reach = float(high - low) or 1.0
        self.middles = (low + self.reach * np.linspace(-0.25, 1.25, 13))[:, None]
        self.decays = 2.0 ** np.arange(-3.0, 7.0) / self.reach
        self.rates = np.concatenate([self.decays, -self.decays])
        self.early = self.decays[:, None] * 1.5  # never the same as one of `decays`
        self.halves = high * 2.0 ** np.arange(-14.0, 5.0)
        self.powers = np.array([-4, -3, -2, -1.5, -1, -0.5, -0.2, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6])


class Halving(NamedTuple):
    """How a parameter gives the rate at which something grows, or with a minus shrinks."""

    parameter: str
    rate: Callable[[Numbers], Numbers]
    subject: str = "the gap to the asymptote"


@dataclass(frozen=True, eq=False)
class KnownCurve:
    """Meanings speak of `{x}` and `{y}`. The parameters that `grid` leaves out are linear."""

    title: str
    text: str
    meanings: Mapping[str, str]  # by parameter, in the order of a call's arguments
    grid: Callable[[Scales], Mapping[str, Floats]]
    names: tuple[str, ...] = ()  # by which a formula can call it
    halving: Halving | None = None
    inputs: tuple[str, ...] = ("x",)
    # In place of linear parameters, one to whose exponential the curve is proportional, or with
    # a power of -1 inversely so.
    logged: Mapping[str, int] = field(default_factory=dict)


_LIMIT = "the asymptote, at which {y} levels off"
_HALF = "the value of {x} at which the curve is halfway to its asymptote"
_MIDDLE = "the value of {x} at the midpoint, where the curve is steepest"
_AT_ZERO = "the height of the curve where {x} is 0"
_SCALE = "the change in {x} that takes the curve from halfway to 73% of the way"
_STEEPNESS = "the steepness, as a rate for each unit of {x}"
_APPROACH = "the rate at which the curve nears its asymptote"
_LOG_APPROACH = f"the log of {_APPROACH}"
_GROWTH, _DECAY = (f"the rate of {way} for each unit of {{x}}" for way in ("growth", "decay"))
_ROOT = "the value of {x} at which the curve crosses zero"
_SHIFT = "which places the curve along {x}"
_GAP = "how far the curve lies {} its asymptote where {{x}} is 0"
_BY_LOG_RATE = Halving("lrc", lambda lrc: -np.exp(lrc))
_BY_RATE = Halving("k", np.negative)

_MICHAELIS, _LOGISTIC = "Michaelis-Menten curve", "logistic curve"
_EXPONENTIAL, _ASYMPTOTIC = "exponential curve", "asymptotic curve"

KNOWN_CURVES = (
    KnownCurve(
        _MICHAELIS,
        "Vm * x / (K + x)",
        {"Vm": _LIMIT, "K": _HALF},
        lambda s: {"K": s.halves},
        ("SSmicmen", "michaelis_menten"),
    ),
    KnownCurve(
        _MICHAELIS,
        "base + Vm * x / (K + x)",
        {"base": _AT_ZERO, "Vm": "the greatest change from there", "K": _HALF},
        lambda s: {"K": s.halves},
    ),
    KnownCurve(
        "Hill curve",
        "Vm * x^n / (K^n + x^n)",
        {"Vm": _LIMIT, "K": _HALF, "n": "the Hill coefficient, which sets the steepness"},
        lambda s: {"K": s.halves[:, None], "n": s.powers},
        ("hill",),
    ),
    KnownCurve(
        _LOGISTIC,
        "Asym * plogis((x - xmid) / scal)",
        {"Asym": _LIMIT, "xmid": _MIDDLE, "scal": _SCALE},
        lambda s: {"xmid": s.middles, "scal": 1 / s.rates},
        ("SSlogis", "logistic"),
    ),
    *(
        KnownCurve(
            _LOGISTIC,
            f"Asym * plogis({sign} * k * (x - xmid))",
            {"Asym": _LIMIT, "k": _STEEPNESS, "xmid": _MIDDLE},
            lambda s: {"xmid": s.middles, "k": s.rates},
        )
        for sign in (1, -1)
    ),
    *(
        KnownCurve(
            _LOGISTIC,
            f"Asym * plogis({first} * b + {second} * k * x)",
            {"Asym": _LIMIT, "b": _SHIFT, "k": _STEEPNESS},
            lambda s, sign=-first * second: {"b": sign * s.middles * s.rates, "k": s.rates},  # type: ignore[misc]
        )
        for first in (1, -1)
        for second in (1, -1)
    ),
    KnownCurve(
        _LOGISTIC,
        "Asym / (1 + b * exp(-k * x))",
        {"Asym": _LIMIT, "b": _SHIFT, "k": _STEEPNESS},
        lambda s: {"b": np.exp(s.middles * s.rates), "k": s.rates},
    ),
    KnownCurve(
        f"four-parameter {_LOGISTIC}",
        "A + (B - A) * plogis((x - xmid) / scal)",
        {
            "A": "the asymptote at one end, which is that of low {x} if the scale is positive",
            "B": "the asymptote at the other end",
            "xmid": _MIDDLE,
            "scal": _SCALE,
        },
        lambda s: {"xmid": s.middles, "scal": 1 / s.decays},
        ("SSfpl", "logistic4"),
    ),
    KnownCurve(
        "Gompertz curve",
        "Asym * exp(-b2 * b3^x)",
        {
            "Asym": _LIMIT,
            "b2": _SHIFT,
            "b3": "the factor by which each unit of {x} shrinks the log's gap to its asymptote",
        },
        lambda s: {"b2": np.exp(s.middles * s.rates), "b3": np.exp(-s.rates)},
        ("SSgompertz", "gompertz"),
    ),
    KnownCurve(
        "Gompertz curve",
        "Asym * exp(-b * exp(-k * x))",
        {"Asym": _LIMIT, "b": _SHIFT, "k": _APPROACH},
        lambda s: {"b": np.exp(s.middles * s.rates), "k": s.rates},
    ),
    KnownCurve(
        _EXPONENTIAL,
        "a * exp(k * x)",
        {"a": _AT_ZERO, "k": _GROWTH},
        lambda s: {"k": s.rates},
        ("exponential",),
        Halving("k", np.positive, "{y}"),
    ),
    KnownCurve(
        _EXPONENTIAL,
        "a * exp(-k * x)",
        {"a": _AT_ZERO, "k": _DECAY},
        lambda s: {"k": s.rates},
        halving=Halving("k", np.negative, "{y}"),
    ),
    KnownCurve(
        _EXPONENTIAL,
        "a * exp(-x / tau)",
        {"a": _AT_ZERO, "tau": "the change in {x} over which the curve falls to 37%"},
        lambda s: {"tau": 1 / s.rates},
    ),
    KnownCurve(
        _EXPONENTIAL,
        "a * b^x",
        {"a": _AT_ZERO, "b": "the factor by which each unit of {x} multiplies {y}"},
        lambda s: {"b": np.exp(s.rates)},
        halving=Halving("b", np.log, "{y}"),
    ),
    KnownCurve(
        _EXPONENTIAL,
        "exp(a + k * x)",
        {"a": f"the log of {_AT_ZERO}", "k": _GROWTH},
        lambda s: {"k": s.rates},
        halving=Halving("k", np.positive, "{y}"),
        logged={"a": 1},
    ),
    KnownCurve(
        "power curve",
        "a * x^b",
        {
            "a": "the height of the curve where {x} is 1",
            "b": "the power: roughly the percentage change in {y} for a rise of 1% in {x}",
        },
        lambda s: {"b": s.powers},
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym + (R0 - Asym) * exp(-exp(lrc) * x)",
        {"Asym": _LIMIT, "R0": _AT_ZERO, "lrc": _LOG_APPROACH},
        lambda s: {"lrc": np.log(s.decays)},
        ("SSasymp", "asymptotic"),
        _BY_LOG_RATE,
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym + (R0 - Asym) * exp(-k * x)",
        {"Asym": _LIMIT, "R0": _AT_ZERO, "k": _APPROACH},
        lambda s: {"k": s.rates},
        halving=_BY_RATE,
    ),
    *(
        KnownCurve(
            _ASYMPTOTIC,
            f"Asym {sign} b * exp(-k * x)",
            {"Asym": _LIMIT, "b": _GAP.format(side), "k": _APPROACH},
            lambda s: {"k": s.rates},
            halving=_BY_RATE,
        )
        for sign, side in (("+", "above"), ("-", "below"))
    ),
    KnownCurve(
        _EXPONENTIAL,
        "Asym + b * exp(k * x)",
        {"Asym": _LIMIT, "b": _GAP.format("above"), "k": "the rate at which that gap grows"},
        lambda s: {"k": s.rates},
        halving=Halving("k", np.positive),
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym * (1 - exp(-exp(lrc) * x))",
        {"Asym": _LIMIT, "lrc": _LOG_APPROACH},
        lambda s: {"lrc": np.log(s.decays)},
        ("SSasympOrig",),
        _BY_LOG_RATE,
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym * (1 - exp(-k * x))",
        {"Asym": _LIMIT, "k": _APPROACH},
        lambda s: {"k": s.rates},
        halving=_BY_RATE,
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym * (1 - exp(-exp(lrc) * (x - c0)))",
        {"Asym": _LIMIT, "lrc": _LOG_APPROACH, "c0": _ROOT},
        lambda s: {"lrc": np.log(s.decays), "c0": s.middles},
        ("SSasympOff",),
        _BY_LOG_RATE,
    ),
    KnownCurve(
        _ASYMPTOTIC,
        "Asym * (1 - exp(-k * (x - c0)))",
        {"Asym": _LIMIT, "k": _APPROACH, "c0": _ROOT},
        lambda s: {"k": s.decays, "c0": s.middles},
        halving=_BY_RATE,
    ),
    KnownCurve(
        "sum of two exponential decays",
        "A1 * exp(-exp(lrc1) * x) + A2 * exp(-exp(lrc2) * x)",
        {
            "A1": "the first part's height where {x} is 0",
            "lrc1": "the log of its rate of decay",
            "A2": "the second part's height where {x} is 0",
            "lrc2": "the log of its rate of decay",
        },
        lambda s: {
            "lrc1": np.log(np.maximum(s.early, s.decays)),
            "lrc2": np.log(np.minimum(s.early, s.decays)),
        },
        ("SSbiexp",),
    ),
    KnownCurve(
        "one-compartment model with first-order absorption",
        "dose * exp(lKe + lKa - lCl) * (exp(-exp(lKe) * x) - exp(-exp(lKa) * x))"
        " / (exp(lKa) - exp(lKe))",
        {
            "lKe": "the log of the rate of elimination",
            "lKa": "the log of the rate of absorption",
            "lCl": "the log of the clearance",
        },
        lambda s: {
            "lKe": np.log(np.minimum(s.early, s.decays)),
            "lKa": np.log(np.maximum(s.early, s.decays)),
        },
        ("SSfol",),
        inputs=("dose", "x"),
        logged={"lCl": -1},
    ),
)
NAMED_CURVES = {name: curve for curve in KNOWN_CURVES for name in curve.names}
