"""The flame command, judged by the SVG that it writes."""

import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass

import pytest
from harness import BIN, flamewright, parse_folded, run

SVG = "{http://www.w3.org/2000/svg}"
FG = "{http://github.com/jonhoo/inferno}"
STACKS = "main;parse 2\nmain;send;tcp_sendmsg_[k] 5\nmain 1\nidle 2\n"


@dataclass
class Frame:
    element: ET.Element
    title: str
    label: str
    x: int
    width: int
    y: int
    fill: tuple


class Picture:
    def __init__(self, text):
        self.root = ET.fromstring(text.encode())
        self.frames = [self.read_frame(element) for element in self.by_id("frames")]

    @staticmethod
    def read_frame(element):
        rect = element.find(SVG + "rect")
        return Frame(
            element,
            element.findtext(SVG + "title"),
            element.findtext(SVG + "text"),
            *(int(rect.get(name)) for name in (FG + "x", FG + "w", "y")),
            tuple(map(int, re.findall(r"\d+", rect.get("fill")))),
        )

    def by_id(self, name):
        return next((element for element in self.root.iter() if element.get("id") == name), None)

    def __getitem__(self, name):
        (frame,) = (frame for frame in self.frames if frame.title.startswith(name + " ("))
        return frame

    def boxes(self):
        return [(frame.title.rpartition(" (")[0], frame.x, frame.width) for frame in self.frames[1:]]

    def legend(self):
        return [text.text for text in self.by_id("legend").iter(SVG + "text")]


def draw(stacks, *flags, **options):
    return Picture(flamewright("flame", *flags, input=stacks, **options).stdout)


def draw_as_inferno(stacks, *flags):
    return Picture(run(BIN / "inferno-flamegraph", *flags, input=stacks).stdout)


def test_frames_have_infernos_structure_and_our_colours():
    picture = draw(STACKS)
    assert picture.boxes() == [
        ("idle", 0, 2),
        ("main", 2, 8),
        ("parse", 2, 2),
        ("send", 4, 5),
        ("tcp_sendmsg", 4, 5),
    ]
    assert picture.by_id("frames").get("total_samples") == "10"
    assert picture["all"].title == "all (10 samples, 100%)"
    assert picture["send"].title == "send (5 samples, 50.00%)"
    assert picture["send"].fill[2] > picture["send"].fill[0]
    assert picture["tcp_sendmsg"].fill[0] > picture["tcp_sendmsg"].fill[2]
    assert picture["send"].fill == draw("other;send 1\n")["send"].fill
    assert picture.legend() == ["user", "kernel"]


def test_weights_are_exact():
    assert draw("a 9007199254740993\n")["a"].title == "a (9,007,199,254,740,993 samples, 100.00%)"
    assert draw("a 1234.5\nb 0.25\n")["a"].title == "a (1,234.5 samples, 99.98%)"
    assert draw(STACKS, "--factor", 2.5, "--countname", "ms")["send"].title == "send (13 ms, 50.00%)"


def test_labels_fit_without_the_script():
    stacks = "ünï_abcdefghijklmnö 10\nb 1\nc 89\n"
    flags = "--width", 720, "--fontsize", 10, "--fontwidth", 0.6, "--no-javascript"
    picture = draw(stacks, *flags)
    assert [frame.label for frame in picture.frames] == ["all", "", "c", "ünï_abcde…"]
    assert picture.root.find(SVG + "script") is None
    assert draw(stacks, *flags, "--truncate-text-left").frames[-1].label == "…ghijklmnö"


def test_short_names_change_only_labels():
    frame = draw("void ns::put<int>(int) 1\n", "--short-names").frames[1]
    assert (frame.label, frame.title) == ("ns::put<…>", "void ns::put<int>(int) (1 samples, 100.00%)")


def test_reverse_and_inverted():
    picture = draw("a;x 1\nb;x 2\n", "--reverse", "-i")
    assert picture.boxes() == [("x", 0, 3), ("a", 0, 1), ("b", 1, 2)]
    assert picture["all"].y < picture["x"].y < picture["a"].y
    assert picture.by_id("title").text == "Icicle Graph"


def test_a_chart_merges_only_neighbours_and_reads_folded_lines_from_the_last():
    picture = draw("m;a 1\nm;b 2\nm;a 3\nm;a;c 4\n", "--flamechart")
    assert picture.boxes() == [("m", 0, 10), ("a", 0, 7), ("c", 0, 4), ("b", 7, 2), ("a", 9, 1)]


def test_base_starts_stacks_at_its_innermost_call_wherever_that_is():
    stacks = "f;x 1\nm;f 2\nm;f;g;f;x 4\nm;other 8\nm;k_[k];y 16\n"
    picture = draw(stacks, "--base", "f", "--base", "k_[k]")
    assert picture.boxes() == [("f", 0, 7), ("x", 0, 5), ("k", 7, 16), ("y", 7, 16)]


@pytest.mark.parametrize("flags", [["25"], ["25%"], ["295px"], ["25", "--flamechart"]])
def test_narrow_frames_are_left_out_and_the_picture_says_so(flags):
    picture = draw(STACKS, "--minwidth", *flags)
    assert [name for name, _, _ in picture.boxes()] == ["main", "send", "tcp_sendmsg"]
    assert "40.0% of the profile ends in them" in "".join(picture.root.itertext())


def test_total_sets_the_scale():
    assert draw(STACKS, "--total", 20)["send"].title == "send (5 samples, 25.00%)"
    assert "--total" in flamewright("flame", "--total", 3, input=STACKS).stderr
    assert flamewright("flame", "--total", 3, "-q", input=STACKS).stderr == ""


def test_two_columns_are_coloured_by_own_change():
    stacks = "m;up 10 30\nm;down 30 20\nm;same 5 5\nm;gone 4 0\nm 40 45\n"
    picture = draw(stacks)
    assert (picture["up"].title, picture["up"].fill) == ("up (30 samples, 30.00%; +20.00%)", (255, 100, 100))
    assert picture["down"].fill == (175, 175, 255)
    assert picture["same"].fill == (250, 250, 250)
    assert picture["m"].title == "m (100 samples, 100.00%; +5.00%)"
    assert draw(stacks, "--negate")["up"].fill == (100, 100, 255)


# As Inferno 0.12.8 colours them.
@pytest.mark.parametrize(
    "flags, frame, fill",
    [
        ("--hash -c hot", "main", (247, 83, 46)),
        ("--hash -c mem", "libc`malloc", (0, 207, 102)),
        ("--deterministic -c hot", "main", (238, 28, 47)),
        ("--deterministic -c io", "read", (98, 98, 219)),
        ("--hash -c java", "java/util/Map.get", (77, 224, 77)),
        ("--hash -c java", "tcp_ack_[k]", (237, 137, 0)),
        ("--hash -c java", "Lock::take", (214, 214, 64)),
        ("--hash -c js", "a/node_modules/b.js", (233, 119, 233)),
        ("--hash -c perl", "Perl_runops", (102, 247, 102)),
        ("--hash -c python", "lib/python3.11/os.py", (205, 205, 61)),
        ("--hash -c rust", "<core::Vec>::push", (252, 152, 0)),
        ("--hash -c wakeup", "sleep", (83, 195, 195)),
        ("--colordiffusion", "main", (255, 163, 163)),
        ("-c hot", "--", (160, 160, 160)),
    ],
)
def test_classic_colours(flags, frame, fill):
    assert draw(f"{frame} 1\nzz 2\n", *flags.split()).frames[1].fill == fill


def test_infernos_name_brings_its_palette_and_placing():
    picture = draw_as_inferno("m 1\nm;a;x 2\nm;a1 4\n")
    assert picture.boxes() == [("m", 0, 7), ("a1", 1, 4), ("a", 5, 2), ("x", 5, 2)]
    assert all(frame.fill[0] >= 205 and frame.fill[2] <= 55 for frame in picture.frames)
    assert [stop.get("stop-color") for stop in picture.by_id("background")] == ["#eeeeee", "#eeeeb0"]
    assert picture.by_id("legend") is None and picture.by_id("subtitle") is None


def test_infernos_three_programs_make_a_pipeline(tmp_path):
    script = "app 7 1.0: 1 cycles:\n\t10 leaf+0x1 (/app)\n\t20 main+0x1 (/app)\n\n"
    for name, samples in (("before", 1), ("after", 3)):
        (tmp_path / name).write_text(run(BIN / "inferno-collapse-perf", input=script * samples).stdout)
    both = run(BIN / "inferno-diff-folded", tmp_path / "before", tmp_path / "after").stdout
    assert draw_as_inferno(both)["leaf"].title == "leaf (3 samples, 100.00%; +66.67%)"


def test_cp_keeps_colours_in_palette_map(tmp_path):
    remembered = tmp_path / "palette.map"
    remembered.write_text("P::operator->->rgb(1, 2, 3)\r\nnonsense\nunused->rgb(4,5,6)\n")
    done = flamewright("flame", "--cp", "-c", "hot", input="P::operator->;new 1\n", cwd=tmp_path)
    first = Picture(done.stdout)
    assert "palette.map:2" in done.stderr
    assert first["P::operator->"].fill == (1, 2, 3)
    assert "unused->rgb(4,5,6)\n" in remembered.read_text()
    assert draw("a;b;new 1\n", "--cp", "-c", "mem", cwd=tmp_path)["new"].fill == first["new"].fill


def test_nameattr_adds_links_and_tooltips(tmp_path):
    settings = tmp_path / "names"
    settings.write_text(
        'send\thref=docs.html?a&b\ta_extra=rel="no opener" lang=en\n'
        'parse\ttitle="Reads <input>"\tclass=mine\tg_extra=a<b=1\thraf=x\n'
    )
    done = flamewright("flame", "--nameattr", settings, input=STACKS)
    picture = Picture(done.stdout)
    assert picture["send"].element.tag == SVG + "a"
    assert picture["send"].element.attrib == {
        "{http://www.w3.org/1999/xlink}href": "docs.html?a&b",
        "target": "_top",
        "rel": "no opener",
        "lang": "en",
    }
    assert (picture.frames[3].title, picture.frames[3].element.attrib) == ("Reads <input>", {"class": "mine"})
    assert "names:2: 'a<b'" in done.stderr and "Did you mean 'href'?" in done.stderr


def test_page_flags_reach_the_file():
    flags = (
        '--title <a> --subtitle <b> --notes ]]>-- --width 900 --height 30 --fonttype a"b --uicolor #112233'
    )
    picture = draw(
        STACKS, *flags.split(), "--bgcolors", "#010203", "--stroke-color", "#0000ff", "--pretty-xml"
    )
    assert [picture.by_id(name).text for name in ("title", "subtitle")] == ["<a>", "<b>"]
    assert picture.root.findtext(SVG + "desc") == "]]>--"
    assert [picture.root.get(name) for name in ("width", "font-family", "fill")] == ["900", 'a"b', "#112233"]
    assert picture["main"].y - picture["send"].y == 30
    assert picture.by_id("background")[0].get("stop-color") == "#010203"
    assert picture.by_id("frames").get("stroke") == "#0000ff"


def test_a_long_subtitle_is_wrapped():
    words = [f"word{number}" for number in range(40)]
    picture = draw(STACKS, "--subtitle", " ".join(words), "--width", 400)
    assert len(picture.by_id("subtitle").text) < 60
    assert set(words) <= set(" ".join(picture.root.itertext()).split())


def test_a_picture_reads_back_as_its_stacks():
    picture = flamewright("flame", "--pretty-xml", input=STACKS).stdout
    assert parse_folded(flamewright("convert", "--to", "folded", input=picture).stdout) == parse_folded(
        STACKS
    )


def test_names_in_another_encoding():
    assert draw("caf\udce9 1\n").frames[1].label == "caf\\xe9"
    assert draw("caf\udce9 1\n", "--encoding", "ISO-8859-1").frames[1].label == "café"


def test_a_very_deep_stack_is_drawn():
    assert len(draw(";".join(["f"] * 30_000) + " 1\n").frames) == 30_001


def test_convert_draws_and_selections_apply(tmp_path):
    flamewright("convert", "-o", tmp_path / "out.svg", "--focus", "parse", input=STACKS)
    assert Picture((tmp_path / "out.svg").read_text()).boxes() == [("main", 0, 2), ("parse", 0, 2)]
    assert (
        flamewright("convert", "--to", "svg", input=STACKS).stdout
        == flamewright("flame", input=STACKS).stdout
    )


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--base nowhere", "no sample holds the function"),
        ("--focus nowhere", "no samples to draw"),
        ("--colors pink", "Choose from"),
        ("--uicolor #12345g", "is not a colour"),
        ("--hash --deterministic", "Give one of them"),
        ("--nameattr absent", "absent: cannot be opened"),
        ("--encoding none-such", "is not an encoding"),
    ],
)
def test_a_failure_is_explained_and_keeps_the_old_picture(tmp_path, flags, message):
    (tmp_path / "out.svg").write_text("old")
    done = flamewright("flame", *flags.split(), "-o", "out.svg", input=STACKS, exits=2, cwd=tmp_path)
    assert message in done.stderr
    assert (tmp_path / "out.svg").read_text() == "old"
