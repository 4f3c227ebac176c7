"""The manual's examples run, its links lead somewhere, and it covers the public names."""

import re
from pathlib import Path

import pytest

import leanfit as lf
from leanfit.design.functions import LEARNING, PLAIN

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return FENCED.sub("", text_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@every_page
@pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = text_of(page), {}
    for block in FENCED.finditer(text):
        if block[1] == "python":
            # Blank lines make a traceback point at the page's own line.
            padding = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(padding + block[2], str(page), "exec"), names)


def test_relative_links_lead_somewhere():
    broken = [
        f"{page.name}: {link}"
        for page in PAGES
        for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
        if "://" not in link and not leads_somewhere(link, page)
    ]
    assert not broken


def test_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert not [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_every_public_name_is_in_the_manual():
    manual = "\n".join(map(text_of, ROOT.glob("docs/*.md")))
    assert not set(lf.__all__) - set(re.findall(r"\blf\.(\w+)", manual))


def test_every_formula_function_is_in_the_manual():
    named = re.findall(r"`([\w.]+)[`(]", prose_of(ROOT / "docs" / "formulas.md"))
    assert not {*PLAIN, *LEARNING} - set(named)


def test_readme_gives_the_test_command_that_ci_runs():
    readme = text_of(ROOT / "README.md")
    (command,) = [code.strip() for _, code in FENCED.findall(readme) if "pytest" in code]
    assert command in text_of(ROOT / ".ci" / "run")


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"(?:::: leanfit|`lf)\.(\w+)", text_of(ROOT / "docs" / "api.md"))
    assert not set(lf.__all__) - set(listed)
