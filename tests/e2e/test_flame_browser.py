"""The script of a flame graph, driven by real clicks and keys in Chromium."""

import re

import pytest
from harness import flamewright
from pages import text_faults
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

STACKS = """\
main;parse;walk;walk;leaf 10
main;parse;Walker::operator()(int) 10
main;send;a_kernel_function_with_a_long_name_[k] 5
main;send 25
idle 50
"""
FIND_FRAME = """
return Array.from(document.querySelectorAll(`#${arguments[1]}frames > *`))
  .find(frame => frame.firstElementChild.textContent.startsWith(arguments[0] + " ("));
"""


class Page:
    def __init__(self, browser, directory):
        self.browser, self.directory = browser, directory

    def open(self, stacks=STACKS, *flags):
        flamewright("flame", "-o", self.directory / "graph.svg", *flags, input=stacks)
        self.visit((self.directory / "graph.svg").as_uri())

    def visit(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)
        self.wait_for(lambda: self.browser.find_elements(By.CLASS_NAME, "fw-live"))

    def wait_for(self, condition):
        WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: condition())

    def part(self, name, tag, graph=""):
        return self.browser.execute_script(FIND_FRAME, name, graph).find_element(By.TAG_NAME, tag)

    def width(self, name, graph=""):
        """In pixels, as drawn; 0 when hidden."""
        script = "return arguments[0].getBoundingClientRect().width"
        return self.browser.execute_script(script, self.part(name, "rect", graph))

    def share(self, name, graph=""):
        return round(self.width(name, graph) / self.width("all", graph), 2)

    def label(self, name):
        return self.part(name, "text").get_property("textContent")

    def text(self, element_id):
        return self.browser.find_element(By.ID, element_id).get_property("textContent")

    def point_at(self, element):
        return ActionChains(self.browser, duration=0).move_to_element(element)

    def click(self, name, graph=""):
        self.point_at(self.part(name, "rect", graph)).click().perform()

    def press_button(self, element_id):
        self.point_at(self.browser.find_element(By.ID, element_id)).click().perform()

    def type(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def control(self, key):
        ActionChains(self.browser).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()


@pytest.fixture
def page(browser, tmp_path):
    browser.get_log("browser")
    yield Page(browser, tmp_path)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_click_zooms_and_refits_labels_and_reset_undoes_it(page):
    page.open()
    long_name = "a_kernel_function_with_a_long_name"
    assert page.label(long_name).endswith("…")
    page.click(long_name)
    assert [page.share(name) for name in (long_name, "main", "idle", "parse")] == [1, 1, 0, 0]
    assert page.label(long_name) == long_name
    page.click("main")
    assert [page.share(name) for name in ("parse", "send", "idle")] == [0.4, 0.6, 0]
    page.press_button("unzoom")
    assert [page.share(name) for name in ("parse", "idle")] == [0.2, 0.5]


def test_hover_shows_details_with_time_made_readable(page):
    page.open("a;b 1250000000\n", "--countname", "nanoseconds", "--nametype", "Fn:")
    page.point_at(page.part("b", "rect")).perform()
    assert page.text("details") == "Fn: b (1.25 s, 100.00%)"


def test_search_counts_each_sample_once(page):
    page.open(STACKS, "--search-color", "#00ff00")
    page.press_button("search")
    page.type("walk|leaf")
    assert page.text("matched") == "Matched: 10.0%"
    assert page.part("leaf", "rect").value_of_css_property("fill") == "rgb(0, 255, 0)"
    page.press_button("ignorecase")
    assert page.text("matched") == "Matched: 20.0%"
    page.click("main")
    assert page.text("matched") == "Matched: 20.0% (40.0% of this zoom)"
    page.type(Keys.ESCAPE)
    assert page.text("matched") == ""
    assert page.part("leaf", "rect").value_of_css_property("fill") != "rgb(0, 255, 0)"


def test_a_match_among_the_callers_is_all_of_the_zoom(page):
    page.open()
    page.click("walk")
    page.type("/", "parse")
    assert page.text("matched") == "Matched: 20.0% (100.0% of this zoom)"


def test_reset_zoom_stays_under_the_pointer_while_the_search_field_closes(page):
    page.open()
    page.click("send")
    page.press_button("search")
    page.press_button("unzoom")
    assert page.share("idle") == 0.5


@pytest.mark.parametrize("flags", [[], ["--inverted"]])
def test_a_shared_link_to_a_tall_graph_opens_on_its_frames(page, flags):
    page.open("deep;" * 150 + "end 1\n" + "tall;" * 80 + "shared;callee 1\n", *flags)
    page.browser.execute_script("flamewright.graph().zoomToFunction('shared')")
    page.visit(page.browser.current_url)
    in_view = (
        "const {top, bottom} = arguments[0].getBoundingClientRect(); return top > 0 && bottom < innerHeight"
    )
    page.wait_for(lambda: page.browser.execute_script(in_view, page.part("callee", "rect")))


@pytest.mark.parametrize("flags", [[], ["--inverted"]])
def test_on_a_phone_no_text_overlaps_and_a_tapped_frame_is_named(page, phone, flags):
    name = "a_namespace::AClass<with, some, arguments>::and_a_method_with_a_long_name"
    title = "A title that is longer than a phone is wide"
    page.open(
        f"{STACKS}main;{name} 30\n[truncated];x 5\n", "--title", title, "--subtitle", "word " * 60, *flags
    )
    page.click(name)
    page.type("/", "main")
    assert page.text("details").startswith(name + " (") and page.text("title") == title
    assert text_faults(page.browser) == []


def test_search_takes_a_broken_pattern_as_text_and_admits_to_frames_not_drawn(page):
    page.open(STACKS, "--minwidth", 6)
    page.control("f")
    page.type("()(in")
    assert page.text("matched") == "Matched: at least 10.0%"


def test_keyboard_moves_and_zooms(page):
    page.open()
    page.type(Keys.RIGHT, Keys.UP, Keys.RIGHT, Keys.UP, Keys.LEFT)
    assert page.text("details") == "parse (20 samples, 20.00%)"
    page.type(Keys.ENTER)
    assert page.share("parse") == 1
    page.type(Keys.ESCAPE)
    assert page.share("parse") == 0.2


def test_the_address_holds_the_view_and_back_returns(page):
    page.open(STACKS, "--inverted")
    page.click("main")
    page.click("send")
    page.type("/", "KERNEL")
    page.control("i")
    address = page.browser.current_url
    page.browser.back()
    page.wait_for(lambda: page.share("send") == 0.6)
    page.visit(address)
    assert page.share("send") == 1
    assert page.text("matched").startswith("Matched: 5.0%")


def test_the_graph_follows_the_window_unless_given_a_width(page):
    size = page.browser.get_window_size()
    page.open()
    assert page.label("Walker::operator()(int)").startswith("Walker::oper")
    try:
        page.browser.set_window_size(600, size["height"])
        page.wait_for(lambda: 500 < page.width("all") < 600)
        assert len(page.label("Walker::operator()(int)")) < 9
        page.open(STACKS, "--width", 900)
        assert round(page.width("all")) == 880
    finally:
        page.browser.set_window_size(size["width"], size["height"])


def test_markup_in_names_stays_text(page):
    names = ["<script>window.ran=1</script>", '"><image href="x" onerror="window.ran=1"/>', "]]>&lt'(a) (b)"]
    page.open(";".join(names) + " 1\n", "--title", names[0], "--nametype", names[1])
    for name in names:
        page.click(name)
        assert page.label(name) == name
        assert page.text("details") == f"{names[1]} {name} (1 samples, 100.00%)"
    page.type("/", names[0])
    assert page.text("matched").startswith("Matched: 100.0%")
    page.visit(page.browser.current_url)
    assert page.browser.execute_script("return window.ran") is None
    assert len(page.browser.find_elements(By.CSS_SELECTOR, "script, image")) == 1


def test_graphs_of_a_page_zoom_and_search_together(page):
    graphs = ""
    for name, stacks in (("one", STACKS), ("two", "main;send;x 1\nmain;new 2\nother 1\n")):
        svg, script = flamewright("flame", input=stacks).stdout.split("\n", 1)[1].split("<script")
        svg = re.sub(r' id="', f' id="{name}-', svg).replace(
            "<svg ", f'<svg id="{name}" fg:link-group="g" ', 1
        )
        graphs += svg + "</svg>"
    script = script.partition("<![CDATA[")[2].partition("]]>")[0]
    (page.directory / "page.html").write_text(
        f"<!doctype html><meta charset=utf-8>{graphs}<script>{script}</script>"
    )
    page.visit((page.directory / "page.html").as_uri())
    page.click("send", "one-")
    assert page.share("x", "two-") == 1
    page.click("all", "two-")
    page.click("new", "two-")
    assert page.share("main", "one-") == 1
    assert "new is not drawn here" in page.text("one-details")
    page.browser.execute_script("const one = flamewright.graph('one'); one.zoomToPath([]); one.find('send')")
    assert [page.text(f"{name}-matched") for name in ("one", "two")] == ["Matched: 30.0%", "Matched: 25.0%"]
