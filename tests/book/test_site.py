"""The default build, as a reader meets it: in a real browser, from file://."""

import json
import re
from collections import Counter
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from radlib.build import build_book, reference
from radlib.build.jobs import main_page
from radlib.folders import PACKAGE, source_folder
from radlib.report import chapters, paper, read_ledger
from radlib.report.plans import read_plans
from radlib.report.records import read_record
from tests.report.judging import what_is_missing

pytestmark = pytest.mark.slow

SOURCE = source_folder()
NOTEBOOKS = {main_page(plan, SOURCE): plan.notebook for plan in read_plans(SOURCE).values()}
PROSE = [path.relative_to(SOURCE / "book") for path in SOURCE.glob("book/**/*.md")]
PAGES = sorted([*NOTEBOOKS, *(path.with_suffix("").as_posix() for path in PROSE)])
PAGES += [*reference.pages(reference.entries()), "_modules/radlib/api"]
DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 390, "height": 740}
PAPER = {"width": 700, "height": 1000}  # A4, less its margins
FAULTS, CONTRAST, CUT_OFF = (
    Path(__file__).with_name(f"{name}.js").read_text() for name in ("faults", "contrast", "cut_off")
)


@pytest.fixture(scope="module")
def site(pytestconfig):
    # In pytest's cache, so that an unchanged book is not built again for each run of the tests.
    out = pytestconfig.cache.mkdir("book")
    build_book(out=out)
    return out / "html"


@pytest.fixture(scope="module")
def html_of(site):
    """`html_of("index")` is that page as it was built. Each page is parsed once."""

    @cache
    def parse(name):
        return BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser")

    return parse


@pytest.fixture(scope="module")
def context(browser):
    # A new context takes as long to start as a page takes to check, so the tests share one.
    with browser.new_context(offline=True) as context:
        yield context


@pytest.fixture
def visit(context, site):
    def open_page(name, viewport=DESKTOP, scheme="light"):
        page, trouble = context.new_page(), []
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        page.on("pageerror", lambda error: trouble.append(f"script error: {error}"))
        page.on("requestfailed", lambda request: trouble.append(f"failed: {request.url}"))
        page.on("request", lambda r: r.url.startswith("http") and trouble.append(r.url))
        page.goto((site / f"{name}.html").as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        assert page.locator("html").get_attribute("data-theme") == scheme
        return page, trouble

    yield open_page
    for page in context.pages:
        page.evaluate("localStorage.clear()")  # it holds the theme, and a search's words
        page.close()


def check(page, *scripts):
    page.add_style_tag(content="* { transition: none !important; animation: none !important }")
    return [fault for script in scripts for fault in page.evaluate(script)]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_faults_on_a_desktop(visit, name):
    page, trouble = visit(name)
    assert check(page, FAULTS, CONTRAST, CUT_OFF) + trouble == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_faults_on_a_dark_phone_or_printed_from_it(visit, name):
    page, trouble = visit(name, PHONE, "dark")
    assert check(page, FAULTS, CONTRAST, CUT_OFF) + trouble == []
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert check(page, CONTRAST, CUT_OFF) == []


@pytest.mark.parametrize("name", ["ledger", *(page for page in PAGES if "findings/" in page)])
def test_a_phone_shows_each_claim_with_its_verdict(visit, name):
    page, _ = visit(name, PHONE)
    page.locator("details.controls").evaluate_all("folds => folds.forEach(x => x.open = true)")
    rows = page.locator("table.ledger tr[id]").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.getBoundingClientRect().toJSON()))"
    )
    assert rows
    for claim, verdict in rows:
        assert all(0 <= box["left"] < box["right"] <= PHONE["width"] for box in (claim, verdict))
        height = max(claim["bottom"], verdict["bottom"]) - min(claim["top"], verdict["top"])
        assert height < PHONE["height"] - 60  # the header takes that


def test_printed_code_may_run_on_to_the_next_page(visit):
    """A block that may not would move there whole, and leave its frame behind, empty."""
    page, _ = visit("methods/cooccurrence", PAPER)
    page.emulate_media(media="print")
    styles = page.locator(".cell_input, .cell_input :is(div, pre)").evaluate_all(
        "boxes => boxes.map(box => getComputedStyle(box)).map(x => [x.breakInside, x.overflowY])"
    )
    assert {tuple(style) for style in styles} == {("auto", "visible")}


def test_the_fault_finder_finds_planted_faults(visit):
    page, _ = visit("ledger")
    page.locator("article.bd-article").evaluate(
        """article => article.insertAdjacentHTML("beforeend", `<p>np.float64(0.7)</p>
        <img src="data:image/png;base64,AAAA"><span class="math">x</span>
        <div class="output stderr">Warning</div><div style="width:5000px;height:1px"></div>
        <p style="color:#777;background:#fff">4.48 to 1</p>
        <pre style="white-space:pre">${"x".repeat(300)}</pre>
        <div class="table-scroll" style="overflow:auto"><p style="width:2000px">Wide</p></div>
        <div class="cell_output"><img width="900" style="width:90px" alt="small"></div>`)"""
    )
    kinds = {fault.split(":")[0] for fault in check(page, FAULTS, CONTRAST, CUT_OFF)}
    assert kinds == {
        *("raw text", "broken image", "no alt", "unrendered maths", "stderr", "too wide"),
        *("faint", "cut off", "shrunk", "no cue to scroll"),
    }


def test_every_link_within_the_site_leads_somewhere(site, html_of):
    modules = [path.relative_to(site).with_suffix("") for path in site.glob("_modules/**/*.html")]
    names = {*PAGES, *(module.as_posix() for module in modules)}
    pages = {site / f"{name}.html": html_of(name) for name in names}
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    broken = []
    for path, page in pages.items():
        for link in (urlparse(tag["href"]) for tag in page.select("a[href]")):
            target = (path.parent / url2pathname(link.path)).resolve() if link.path else path
            lost = link.fragment and link.fragment not in anchors.get(target, [link.fragment])
            if not link.scheme and (lost or not target.exists()):
                broken.append(f"{path.name}: {link.geturl()}")
    assert broken == []


def test_the_reference_leads_to_all_the_code_of_every_recipe(html_of):
    page = html_of("reference/recipes")
    links = {link["href"] for link in page.select("article a[href]")}
    for file in (PACKAGE / "recipes").rglob("*.py"):
        if not file.with_suffix(".pyi").exists():
            module = file.relative_to(PACKAGE.parent).with_suffix("").as_posix()
            name = f"_modules/{module.removesuffix('/__init__')}"
            assert f"../{name}.html" in links
            shown = html_of(name).article.pre
            assert shown.text.replace("[docs]", "").split() == file.read_text("utf-8").split()


def test_the_reference_names_attributes_as_python_does(html_of):
    article = html_of("reference/learn").article
    assert {"coef_", "alphas_, losses_", "low, high"} <= {x.text for x in article.select("strong")}
    assert "Alias for field" not in article.text


def test_each_name_under_a_notebook_links_to_its_entry(html_of):
    names = []
    for name in PAGES:
        names += html_of(name).select(".used-here code")
    assert "Forest" in [name.text for name in names]
    assert [name.text for name in names if name.parent.name != "a"] == []


def test_every_page_has_its_place_in_the_contents(site):
    assert "Also in this build" not in (site / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [page for page in PAGES if page.startswith(("stud", "methods"))])
def test_sliders_move_and_solutions_open(visit, name):
    page, _ = visit(name)
    for slider in page.locator("figure.slider").all():
        if slider.is_visible():
            pictures = []
            for key in ("Home", "End"):
                slider.locator("input").press(key)
                shown = slider.locator("img:visible")
                value = shown.get_attribute("data-name")
                expect(slider.locator("output")).to_have_text(value)
                expect(slider.locator("input")).to_have_attribute("aria-valuetext", value)
                pictures.append(shown.get_attribute("src"))
            assert pictures[0] != pictures[1]

    solution = page.locator(".tag_solution").first
    output = solution.locator(".cell_output")
    expect(output).to_be_hidden()
    solution.locator("summary").first.click()
    expect(output).to_be_visible()


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("b-value", "methods/sequences.html#adc-how-far-water-wanders"),
        ("license", "citing.html"),
        ("cohort table", "manual/cohort-table.html"),
        ("gray level", "methods/discretisation.html#"),
        ("neighborhood gray tone difference matrix", ("manual/features.html#", "methods/patterns")),
        ("sphericity", "methods/shape.html#"),
        ("original_glcm_Contrast", "manual/features.html#cm_contrast"),
        ("original_firstorder_Kurtosis", "manual/features.html#stat_kurt"),
        ("cluster shade", "manual/features.html#cm_clust_shade"),
        ("TotalEnergy", "manual/pyradiomics.html#firstorder_TotalEnergy"),
        ("validated_auc", "reference/learn.html"),
    ],
)
def test_search_leads_first_to_the_right_page(visit, words, first):
    page, trouble = visit("search")
    page.goto(f"{page.url}?q={words}")
    assert page.locator("#search-results li a").first.get_attribute("href").startswith(first)
    assert trouble == []


def test_a_hit_on_a_feature_opens_at_the_feature(visit):
    page, _ = visit("search")
    page.goto(f"{page.url}?q=ngtdm_Busyness")
    page.locator("#search-results li a").first.click()
    page.wait_for_url("**/features.html#ngt_busyness")
    page.evaluate("window.MathJax?.startup?.promise")
    expect(page.locator("tr", has_text="ngt_busyness")).to_be_in_viewport()


def test_the_copy_button_leaves_out_prompts_and_outputs(visit):
    page, _ = visit("reference/report")
    page.evaluate("addEventListener('copy', () => window.copied = document.activeElement.value)")
    page.locator(".doctest", has_text="interval(0.712").locator(".copybtn").click()
    assert page.evaluate("copied").splitlines()[-3:] == [
        "interval(0.712, 0.6, 0.8)",
        "interval(-0.06, -0.12, -0.004, bare=True)",
        "interval(0.02, -0.462, 0.504, bare=True)",
    ]


def test_the_footer_and_the_citation_give_the_version(visit):
    page, _ = visit("citing")
    expect(page.locator("footer.bd-footer-content")).to_contain_text(
        f"radlib {version('radlib')}, under the MIT licence"
    )
    expect(page.locator("blockquote")).to_contain_text(f"version {version('radlib')}.")


def test_the_phone_menu_opens(visit):
    page, _ = visit("index", PHONE)
    chapter = page.locator("nav.bd-links a[href='studies/jim.html']")
    expect(chapter).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    chapter.click()
    assert page.url.endswith("studies/jim.html")


def words_of(cell):
    """The text of a Markdown cell, without the addresses and the brackets of its links."""
    return re.sub(r"\]\([^()]*\)|[\[\]]", "", "".join(cell["source"]))


def test_a_chapter_downloads_with_the_code_that_ran_and_no_solution(site):
    for page, source in NOTEBOOKS.items():
        name = Path(f"{page}.ipynb")
        ours, offered = (
            json.loads(path.read_bytes())["cells"] for path in (source, site / "_sources" / name)
        )
        assert "pip install" in "".join(offered.pop(1)["source"])
        for theirs, cell in zip(offered, ours, strict=True):
            if "solution" in cell["metadata"].get("tags", []):
                assert re.fullmatch(
                    r"# Your answer(\n\n#.*\n\w+ = None)*", "".join(theirs["source"])
                )
            elif cell["cell_type"] == "markdown":  # it loses its links to other files
                assert not re.search(r"\]\(\s*[\w./-]+\.(md|ipynb)", "".join(theirs["source"]))
                assert words_of(theirs) == words_of(cell)
            else:
                assert theirs["source"] == cell["source"]
        assert f"_sources/{name}" in (site / name.with_suffix(".html")).read_text(encoding="utf-8")


def test_the_default_build_shows_real_findings_and_no_phantoms_in_its_ledger(site):
    ledger = pd.read_csv(site / "ledger.csv")
    assert (
        ",".join(ledger.columns)
        == "claim,published,ours,low,high,cohort,n,verdict,text,headline,why"
    )
    judged = ledger[ledger["verdict"] != "untested"]
    studies = set(judged["claim"].str.split(".").str[0])
    assert studies == {"jim", "multicentre", "radiogenomics", "bladder"}
    assert not judged["cohort"].str.contains("phantom").any()


@pytest.mark.parametrize("chapter", chapters())
def test_the_phantom_run_gives_every_claim_all_that_its_rule_needs(site, chapter):
    """So only data are missing from an untested claim, and never code."""
    missing = {}
    for claim, row in zip(paper(chapter).claims, read_ledger(chapter).itertuples(), strict=True):
        record = read_record(site.parent / "results" / f"{row.notebook}.phantom.json")
        if claim.rule and (lack := what_is_missing(claim, record)):
            missing[claim.id] = lack
    assert missing == {}


@pytest.mark.parametrize("name", [page for page in PAGES if page.startswith(("findings", "stud"))])
def test_each_figure_and_table_of_a_paper_names_its_source(html_of, name):
    page = html_of(name)
    captions = page.select(".legend-text")
    assert [caption.text for caption in captions if not caption.select(".origin")] == []


@pytest.mark.parametrize("name", ["ledger", "comparison", *(x for x in PAGES if "findings/" in x)])
def test_the_figures_and_tables_of_a_results_page_are_numbered_in_order(html_of, name):
    page = html_of(name)
    # A table that is written in Markdown has its number in bold, at the start of a paragraph.
    captions = page.select('.legend-text, section > p > strong:-soup-contains("Table ")')
    titles = [caption.text.split(".")[0] for caption in captions]
    counts, expected = Counter(), []
    for title in titles:
        kind = "Table" if title.startswith("Table") else "Figure"
        counts[kind] += 1
        expected.append(f"{kind} {counts[kind]}")
    assert titles == expected


def test_a_wrapped_line_of_code_stays_right_of_its_indentation(visit):
    page, _ = visit("studies/jim", PHONE)
    starts = page.locator(".cell_input .code-line:visible").evaluate_all(
        """lines => lines.map(line => {
            const boxes = [...line.querySelectorAll("span:not(.w)")].flatMap(
                token => [...token.getClientRects()]);
            const later = boxes.filter(box => box.top > boxes[0].top + 5);
            return later.length ? [boxes[0].left, later[0].left] : null;
        }).filter(Boolean)"""
    )
    assert starts
    assert sum(rest > first for first, rest in starts) > 0.9 * len(starts)  # the indent has a cap


@pytest.mark.parametrize("name", ["manual/api", "manual/new-study", "bibliography"])
def test_a_long_name_does_not_push_a_table_of_words_off_a_phone(visit, name):
    page, _ = visit(name, PHONE)
    overhangs = page.locator("table.table").evaluate_all(
        "tables => tables.map(table => table.offsetWidth - table.parentElement.clientWidth)"
    )
    assert max(overhangs) <= 1
