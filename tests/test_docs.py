import doctest
import re
from pathlib import Path

import pytest
from fixtures.released import names

import towhom

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run_as_shown(page):
    failed, tried = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert tried and not failed


def test_the_readme_shows_what_the_demo_prints(towhom_command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    shown = re.search(r"^┌.*?(?=```)", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)[0]
    assert shown in towhom_command("demo").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", prose):
        target = (page.parent / path if path else page).read_text("utf-8", "replace")
        headings = [h.lower().replace(" ", "-") for h in re.findall(r"^#+ (.*)", target, re.M)]
        assert not anchor or anchor in headings, (path, anchor)


def test_pages_named_in_the_code_exist():
    files = [
        file for top in ("src", "recipes", "benchmarks") for file in (ROOT / top).rglob("*.py")
    ]
    text = "".join(file.read_text("utf-8") for file in files)
    named = set(re.findall(r"docs/[\w/-]+\.(?:md|svg|png)", text))
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_docs_name_every_option_and_public_name():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    options = re.findall(r"--[\w-]+", " ".join(names.commands()))
    assert options
    assert {*options, *towhom.__all__} - set(re.findall(r"--[\w-]+|\w+", text)) == set()


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in ROOT.glob("docs/*.md")) <= 16_000
