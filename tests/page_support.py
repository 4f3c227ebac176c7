"""Awkward text, and pages that hold it in every kind of block."""

from matplotlib.figure import Figure

from leanfit import display as d

AWKWARD = [
    "<b>x</b>",
    "$a_b^$",
    "[/bold]",
    "=1+1",
    "a|b",
    r"a\|b\\",
    "*a* _b_ ~~c~~",
    "&amp; 5% #1 {x}",
    "1. one",
    "- item",
    "![a](b.png)",
    '"><img src=x>',
    "</style></title><script>1</script>",
    "{{ 7 * 7 }}",
    "体重 R² é",
]


def picture(alt="A line.", caption="", end=1, size=(1, 1)):
    figure = Figure(size)
    figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).plot([0, 1, end])
    return d.Picture(figure, alt, caption)


def grid_of(text):
    fields = [d.labels(text, [text]), d.numbers("x", [-1.5]), d.remarks("Why", [text])]
    return d.Grid(fields, text, text)


def page_of(text):
    """A page that has `text` in every place that takes any."""
    prose = [kind(text) for kind in (d.Heading, d.Paragraph, d.Note, d.Code)]
    others = [d.Bullets([text]), d.Code(text, "python"), d.Facts({text: text}), grid_of(text)]
    section = [*prose, *others, picture(text, text)]
    return d.Page(text, [d.Note(text, is_alarm=True)], [(text, section)], text)
