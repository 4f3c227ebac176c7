"""Effects that are too many for sentences."""

from collections.abc import Sequence

import numpy as np

from leanfit.display import Field, Grid, labels, p_values
from leanfit.prose.reading.effects import Effect
from leanfit.prose.reading.scales import Scale
from leanfit.prose.styles import p_text, sentences
from leanfit.prose.voice import Voice

MOST_ROWS = 16


def effect_grid(
    effects: Sequence[Effect], scale: Scale, voice: Voice, caption: str, most: int = MOST_ROWS
) -> Grid:
    """A row for each effect, or for the highest and lowest of one variable's, or the clearest."""
    shown, footnote = _shortened(effects, most)
    fields = [*_descriptions(shown), *_numbers(shown, scale, voice)]
    is_of_ratios = len(shown[0].moves) > 1 and scale.ratio
    has_intervals = any(field.header == "95% CI" for field in fields)
    footnote = sentences(
        f"Each is a ratio of {scale.ratio}s." if is_of_ratios else "",
        footnote,
        "The intervals make no allowance for how many there are." if has_intervals else "",
    )
    return Grid(fields, caption, footnote)


def _shortened(effects: Sequence[Effect], most: int) -> tuple[Sequence[Effect], str]:
    if len(effects) <= most:
        return effects, ""
    rest = f"of {len(effects):,}. `tidy()` has every coefficient."
    if len({each.moves[0].variable for each in effects}) > 1:
        clearest = np.argsort([-clarity(each) for each in effects], kind="stable")[:most]
        why = "that are largest for their uncertainty"
        return [effects[n] for n in np.sort(clearest)], f"The {most} {why}, {rest}"
    ranked, half = sorted(effects, key=lambda each: -each.contrast.estimate), most // 3
    return [*ranked[:half], *ranked[-half:]], f"The {half} highest and {half} lowest {rest}"


def clarity(effect: Effect) -> float:
    return effect.contrast.clarity


def _descriptions(effects: Sequence[Effect]) -> list[Field]:
    first = effects[0]
    if any(each.moves[0].variable is not first.moves[0].variable for each in effects):
        return [
            labels("Predictor", [each.moves[0].variable.name for each in effects]),
            labels("Change", [each.moves[0].label for each in effects]),
        ]
    changes = [
        labels(f"Change in {move.variable.name}", [each.moves[n].label for each in effects])
        for n, move in enumerate(first.moves)
    ]
    settings = [
        labels(partner.name, [partner.text(each.setting[partner]) for each in effects])
        for partner in first.setting
    ]
    return [*changes, *settings]


def _numbers(effects: Sequence[Effect], scale: Scale, voice: Voice) -> list[Field]:
    values, spans = zip(*(scale.cells(voice, each.contrast) for each in effects), strict=True)
    header = (scale.of_differences() if len(effects[0].moves) > 1 else scale).ratio or "difference"
    fields = [Field(header.capitalize(), values)]
    if not any(spans):
        return fields
    fields.append(Field("95% CI", [span.removeprefix("95% CI ") for span in spans]))
    ps = [each.contrast.p_value for each in effects]
    if voice.style == "apa":
        return [*fields, Field("p", [p_text(voice, p).lstrip("p =") for p in ps])]
    return [*fields, p_values("p", ps)] if voice.tests else fields
