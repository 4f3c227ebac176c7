"""Pages as Chromium lays them out."""

import shutil
from itertools import pairwise

import pytest
from page_support import AWKWARD, grid_of, page_of, picture
from playwright.sync_api import sync_playwright

import leanfit as lf
from leanfit import display as d

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt-get install chromium")

PHONE, DESKTOP = 320, 1200
PAPER = 658  # the pixels between the margins of A4
LONG_NAME = "a_very_long_name" * 6


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a file, which must ask for no other and run no script."""
    context = browser.new_context(offline=True)

    def visit(path, width=DESKTOP, media="screen"):
        tab, requests = context.new_page(), []
        tab.on("request", lambda request: requests.append(request.url))
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media=media)
        tab.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert tab.locator("script").count() == 0
        return tab

    yield visit
    context.close()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A page on which everything is too wide."""
    columns = [d.numbers(f"column{i}", [123456.789]) for i in range(14)]
    checks = [d.labels("Check", ["Constant variance"]), d.labels("Verdict", ["problem"])]
    blocks = [
        *page_of(LONG_NAME).sections[0][1],
        d.Grid([d.labels("Term", [LONG_NAME]), *columns]),
        d.Grid([*checks, d.remarks("Evidence", [f"Try `{LONG_NAME}`. " + "It helps. " * 20])]),
        d.Code("y = " + " + ".join(f"1.5 x{i}" for i in range(40))),
        picture(size=(12, 3)),
    ]
    page = d.Page(LONG_NAME, [], [(LONG_NAME, blocks), ("Two", [grid_of("x")]), ("Three", [])])
    return d.write_page(page, tmp_path_factory.mktemp("crowded") / "page.html")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    trees = lf.dataset("trees").rename({"Girth": "<b>x</b>", "Height": "$a_b^$"})
    fit = lf.lm("Volume ~ `<b>x</b>` + `$a_b^$`", trees)
    return lf.report(fit, tmp_path_factory.mktemp("report") / "report.html")


def each(tab, selector, expression):
    return tab.locator(selector).evaluate_all(f"all => all.map(e => {expression})")


@pytest.mark.parametrize("name", ["crowded", "report"])
@pytest.mark.parametrize("width", [PHONE, 600, DESKTOP])
def test_the_page_never_scrolls_sideways(visit, request, name, width):
    tab = visit(request.getfixturevalue(name), width)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_sentences_in_a_table_take_the_whole_width_of_a_phone(visit, crowded):
    box = visit(crowded, PHONE).get_by_role("cell", name="It helps.").bounding_box()
    assert box["width"] > 0.85 * PHONE
    assert box["x"] + box["width"] <= PHONE


def test_an_equation_breaks_only_between_terms(visit, crowded):
    terms = each(visit(crowded, PHONE), "pre:has-text('y =') span", "e.getBoundingClientRect()")
    assert len({term["top"] for term in terms}) > 1
    assert max(term["height"] for term in terms) < 1.5 * min(term["height"] for term in terms)


def test_a_figure_shares_its_row_only_with_another_that_is_narrow(visit, tmp_path):
    pictures = [picture(size=(width, 1)) for width in (6, 9, 6, 6)]
    tab = visit(d.write_page(d.Page("Title", pictures, []), tmp_path / "page.html"))
    lone, _, left, right = each(tab, "img", "e.getBoundingClientRect()")
    assert lone["width"] == 6 * 96
    assert left["top"] == right["top"]


@pytest.mark.parametrize("name", ["crowded", "report"])
def test_print_cuts_nothing_off(visit, request, name):
    tab = visit(request.getfixturevalue(name), PAPER, "print")
    assert max(each(tab, "table, img, pre", "e.getBoundingClientRect().right")) <= PAPER + 1
    assert max(each(tab, "pre", "e.scrollWidth - e.clientWidth")) <= 1
    assert not tab.locator("nav").is_visible()


def test_a_report_has_alt_text_ordered_headings_and_working_contents(visit, report):
    tab = visit(report)
    images = each(tab, "img", "[e.naturalWidth, e.alt]")
    assert images
    assert all(width > 0 and len(alt) > 20 for width, alt in images)
    levels = each(tab, "h1, h2, h3, h4, h5, h6", "+e.tagName[1]")
    assert levels.count(1) == 1
    assert all(later <= earlier + 1 for earlier, later in pairwise(levels))
    targets = each(tab, "nav a", "document.querySelector(e.hash + ' h2').textContent")
    assert targets == tab.locator("nav a").all_text_contents() != []
    assert tab.locator("b").count() == 0
    assert {"<b>x</b>", "$a_b^$"} <= {text.strip("`") for text in each(tab, "th", "e.innerText")}


def test_users_text_adds_no_element(visit, tmp_path):
    text = " ".join(AWKWARD)
    awkward, plain = (
        visit(d.write_page(page_of(words), tmp_path / "page.html")) for words in (text, "a - b")
    )
    assert each(awkward, "*", "e.tagName") == each(plain, "*", "e.tagName")
    assert awkward.title() == awkward.locator("img").get_attribute("alt") == text
    assert set(each(awkward, "h1, h2, h3, li, dt, dd, tbody th, footer", "e.innerText")) == {text}
