"""A comparison as SVG, as Markdown through cmark-gfm, and as HTML in Chromium."""

import re
import xml.etree.ElementTree as ET
from html.parser import HTMLParser

import pytest
from diffing import AWKWARD_NAMES, SERVER, sides
from harness import flamewright, run, tool
from pages import text_faults
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

SVG = "{http://www.w3.org/2000/svg}"
GREY = "rgb(217,219,223)"


def report(directory, name, *flags, **changes):
    flamewright("diff", *sides(directory, **changes), "-o", directory / name, *flags)
    return directory / name


def frames_of(path):
    frames = next(element for element in ET.parse(path).iter() if element.get("id") == "frames")
    return {frame.findtext(SVG + "title").rpartition(" (")[0]: frame for frame in frames}


def fill(frame):
    return frame.find(SVG + "rect").get("fill")


@pytest.mark.parametrize("runs", [1, 5])
def test_unchanged_code_is_all_grey(tmp_path, runs):
    frames = frames_of(report(tmp_path, "diff.svg", runs=runs))
    assert len(frames) == 9 and {fill(frame) for frame in frames.values()} == {GREY}


def test_picture_shows_removed_code_and_tells_kernel_from_user(tmp_path):
    changes = {"base": {"app;main;old": 2000}, "head": {"app;main;small": 300, "app;main;large;inner": 3000}}
    frames = frames_of(report(tmp_path, "diff.svg", **changes))
    assert frames["old"].findtext(SVG + "text") == "−old"
    assert float(frames["old"].find(SVG + "rect").get("width")[:-1]) == pytest.approx(100 * 2 / 15.3, abs=0.5)
    assert frames["large"].findtext(SVG + "text") == "+large"
    assert fill(frames["large"]) == fill(frames["inner"]), "colour follows the total"
    assert len({GREY, *(fill(frames[name]) for name in ("old", "small", "large"))}) == 4
    assert fill(frames["parse"]) == GREY
    assert [name for name, frame in frames.items() if frame.find(SVG + "line") is not None] == ["vfs_write"]


def test_picture_gives_each_path_its_own_figure(tmp_path):
    text = report(tmp_path, "diff.svg", head={"app;main;audit": 900, "app;main;serve;audit": 300}).read_text()
    figures = dict(reversed(found) for found in re.findall(r"\+([\d.]+)%: app › (main › [^<]*)", text))
    assert float(figures["main › audit"]) == pytest.approx(9, abs=0.3)
    assert float(figures["main › serve › audit"]) == pytest.approx(3, abs=0.3)


class Rendered(HTMLParser):
    """Markdown as GitHub's parser renders it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.code, self.prose, self.links, self.open = [], [], "", [], None
        extensions = "-e table -e autolink -e strikethrough".split()
        self.feed(run(tool("cmark-gfm"), "--unsafe", *extensions, path).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open = tag
        self.links += [value for name, value in attributes if name == "href"]

    def handle_endtag(self, tag):
        self.open = None

    def handle_data(self, data):
        if self.open == "code":
            self.code.append(data)
        else:
            self.prose += data


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text_in_markdown(tmp_path, name):
    # As the program's name it reaches a warning too, which is prose.
    renamed = {stack.replace("app", name, 1): weight for stack, weight in SERVER.items()}
    head = {**dict.fromkeys(SERVER, 0), **renamed, f"{name};main;f{name}": 900}
    page = Rendered(report(tmp_path, "report.md", head=head))
    assert "f" + name in page.code
    assert name in page.prose.replace("\u2060", "")
    assert not re.search(r"[@#]\w", page.prose) and not page.links
    ours = "p strong code table thead tbody tr th td br sub blockquote details summary".split()
    assert set(page.tags) <= set(ours)
    assert page.tags.count("strong") == len(re.findall(r"\*\*[+−R]", (tmp_path / "report.md").read_text()))


def test_markdown_leads_with_the_verdict_and_links_the_pictures(tmp_path):
    (tmp_path / "a b").mkdir()
    pictures = ["-o", tmp_path / "a b/diff.svg", "-o", tmp_path / "page.html"]
    path = report(tmp_path, "report.md", *pictures, head={"app;main;serve;validate": 500})
    in_sight = path.read_text().partition("<details>")[0]
    assert re.match(r"\*\*Regression:\*\* The head costs 5.0% more .* `validate` \(new\)\n", in_sight)
    assert "`app › main › serve › validate`" in in_sight
    assert Rendered(path).links == ["a%20b/diff.svg", "page.html"]


def test_markdown_fits_a_comment_however_much_changed(tmp_path):
    def stacks(side):
        names = [f"{side}{number}" + "𝓧`|" * 300 for number in range(60)]
        return {f"app;{';'.join(names[:8])};{name}": 300 + 9 * number for number, name in enumerate(names)}

    path = report(tmp_path, "report.md", base=stacks("old"), head=stacks("new"))
    assert 5_000 < len(path.read_bytes()) < 65_536
    assert path.read_text().count("<details>") == path.read_text().count("</details>") > 0


@pytest.fixture
def page(browser, tmp_path):
    head = {"app;main;serve;validate": 500, **{f"app;main;{name}": 200 for name in AWKWARD_NAMES}}
    browser.get_log("browser")
    browser.get(report(tmp_path, "report.html", base={"app;main;old": 700}, head=head).as_uri())
    yield browser
    assert browser.get_log("browser") == []


def names_of(page, graph, condition):
    selector = f"#{graph} .fw-frames > {condition} > title"
    titles = page.find_elements(By.CSS_SELECTOR, selector)
    return [title.get_attribute("textContent").rpartition(" (")[0] for title in titles]


def table_names(page):
    script = (
        "return [...document.querySelectorAll('#functions tr:not([hidden]) .name')].map(e => e.textContent)"
    )
    return page.execute_script(script)


def test_page_stands_alone_and_keeps_names_as_text(page):
    assert page.find_element(By.TAG_NAME, "h1").text.endswith("Cause: validate (new)")
    assert set(AWKWARD_NAMES) <= set(table_names(page))
    assert len(page.find_elements(By.CSS_SELECTOR, "script, img")) == 1
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("by", ["share", "run"])
def test_page_has_no_empty_column(browser, tmp_path, by):
    browser.get(report(tmp_path, "report.html", "--by", by, head={"app;main;validate": 500}).as_uri())
    headings = [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "#causes th")]
    cells = [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "#causes td")]
    assert len(cells) == len(headings) == 6 and all(cells)


def test_graphs_zoom_and_search_together(page):
    in_view = ":not(.fw-hidden):not(.fw-caller)"
    frames = page.find_elements(By.CSS_SELECTOR, "#before .fw-frames > g")
    next(frame for frame in frames if frame.text == "write").click()
    for graph in ("diff", "before", "after"):
        assert names_of(page, graph, in_view) == ["write", "vfs_write"]

    page.find_element(By.CSS_SELECTOR, "#functions [data-find=parse]").click()
    for graph in ("diff", "before", "after"):
        assert names_of(page, graph, ".fw-match") == ["parse"]

    paths = page.find_elements(By.CSS_SELECTOR, "#causes .path")
    next(path for path in paths if "quoted" in path.text).click()
    assert names_of(page, "after", in_view) == [AWKWARD_NAMES[3]]


def text_of(page, element_id):
    return page.find_element(By.ID, element_id).get_property("textContent")


def test_the_diff_gives_the_matched_share_of_each_side(page):
    page.execute_script("flamewright.graph('diff').search('^(old|parse)$')")
    before, after = (
        text_of(page, f"{side}-matched").removeprefix("Matched: ") for side in ("before", "after")
    )
    assert before != after and text_of(page, "diff-matched") == f"Matched: {before} before, {after} after"


def test_a_row_zooms_by_keyboard_and_the_address_keeps_the_view(page):
    link = page.find_element(By.CSS_SELECTOR, "#functions [data-find=write]")
    assert "underline" in link.value_of_css_property("text-decoration-line")
    link.send_keys(Keys.ENTER)
    focused = page.switch_to.active_element
    assert focused.get_attribute("id") == "diff" and focused.value_of_css_property("outline-style") == "solid"
    assert names_of(page, "diff", ".fw-cursor") == ["write"]
    address = page.current_url
    page.back()
    assert "parse" in names_of(page, "after", ":not(.fw-hidden)")
    page.get("about:blank")
    page.get(address)
    for graph in ("diff", "before", "after"):
        assert names_of(page, graph, ":not(.fw-hidden):not(.fw-caller)") == ["write", "vfs_write"]
        assert names_of(page, graph, ".fw-match") == ["write"]


def test_a_row_says_when_its_function_is_too_narrow_to_draw(browser, tmp_path):
    both = {"app;main;huge": 10_000_000, "app;main;tiny": 20}
    browser.get(report(tmp_path, "report.html", base=both, head=both).as_uri())
    tiny, huge = (
        browser.find_element(By.CSS_SELECTOR, f"#functions [data-find={name}]") for name in ("tiny", "huge")
    )
    assert (tiny.get_attribute("role"), huge.get_attribute("role")) == (None, "link")
    assert "too narrow" in browser.execute_script(
        "return getComputedStyle(arguments[0], '::after').content", tiny
    )


def test_on_a_phone_no_text_overlaps_or_is_cut_off(phone, page):
    page.find_element(By.CSS_SELECTOR, "#causes [data-find=validate]").click()
    assert text_of(page, "diff-details").startswith("validate (")
    assert text_faults(page) == []


def test_nor_in_the_picture(phone, browser, tmp_path):
    browser.get(report(tmp_path, "diff.svg", head={"app;main;serve;validate": 500}).as_uri())
    browser.execute_script("flamewright.graph().zoomToFunction('validate')")
    assert text_faults(browser) == []


def test_table_sorts_and_filters(page):
    headings = page.find_elements(By.CSS_SELECTOR, "#functions th")
    headings[1].click()
    assert table_names(page)[:3] == ["vfs_write", "render", "parse"]
    headings[3].click()
    headings[3].click()
    assert table_names(page)[0] == "old"
    page.find_element(By.CSS_SELECTOR, "[data-filters]").send_keys("WRITE")
    assert sorted(table_names(page)) == ["vfs_write", "write"]
