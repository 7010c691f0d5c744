"""collapse and diff-folded: Inferno's flags and output, but for what it misreads."""

import pytest
from harness import flamewright
from reading import written

SCRIPT = """\
java main  40/41 [000] 1.000000: 5 cycles:u:
\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])
\t            7f10 [unknown] (/lib/libc.so.6)
\t            7f20 Lshop/Cart;::add->Lshop/Item;::price+0x8 (/tmp/perf-40.map)
\t            7f30 Thread::run(void*) const+0x4 (/lib/libjvm.so)

java main  40/41 [000] 1.000100: 2 page-faults:
\t            7f40 _$LT$T$u20$as$u20$a..B$GT$::f::h0123456789abcdef+0x4 (/bin/app)

"""
JAVA = "shop/Cart:::add;shop/Item:::price_[i]"


@pytest.mark.parametrize(
    "flags, output",
    [
        ("", f"java_main;Thread::run;{JAVA};[libc.so.6];vfs_read 5"),
        ("--kernel --pid", f"java_main-40;Thread::run;{JAVA};[libc.so.6];vfs_read_[k] 5"),
        ("--addrs --tid -n 1", f"java_main-40/41;Thread::run;{JAVA};[libc.so.6 <7f10>];vfs_read 5"),
        (
            "--jit -vv",
            "java_main;Thread::run;shop/Cart:::add_[j];shop/Item:::price_[i];[libc.so.6];vfs_read 5",
        ),
        ("--skip-after absent --skip-after vfs_read --event-filter cycles", "vfs_read 5"),
        ("--event-filter page-faults", "java_main;<T as a::B>::f 2"),
    ],
)
def test_collapse_flags(flags, output):
    done = flamewright("collapse", "-q", *flags.split(), input=SCRIPT)
    assert (done.stdout, done.stderr) == (output + "\n", "")


def test_collapse_names_the_events_that_there_are():
    assert (
        "It has: cycles:u, page-faults"
        in flamewright("collapse", "--event-filter", "cycles:k", input=SCRIPT, exits=2).stderr
    )


def test_collapse_is_right_where_inferno_misreads():
    script = """\
Worker 1  4100 1.000000: 1 cpu_atom/cycles/P:
\t            7f00 __vdso_time+0x1 ([vdso])
\t            7f10 Ptr::operator->() const+0x1 (/opt/my app/a.so)
\t            7f20 (anonymous namespace)::run(int)+0x1 (/bin/app (deleted))

Worker 1  4100 1.000100: 2 cpu_core/cycles/P:
\t            7f30 main+0x1 (/bin/app)

Worker 1  4100 1.000200: 2 cpu_core/cycles/P:

"""
    done = flamewright("collapse", "--all", input=script)
    assert (
        done.stdout == "Worker_1;(anonymous namespace)::run;Ptr::operator->;__vdso_time 1\nWorker_1;main 2\n"
    )
    assert "left out 1 sample without a stack" in done.stderr


@pytest.mark.parametrize(
    "flags, output",
    [
        ("", "a;0x1f 1 0\na;0x2e 0 4\na;b_[k] 2 6\nc 0 0\n"),
        ("--strip-hex", "a;0x... 1 4\na;b_[k] 2 6\nc 0 0\n"),
        ("-ns", "a;0x... 3 4\na;b_[k] 6 6\nc 0 0\n"),
    ],
)
def test_diff_folded(tmp_path, flags, output):
    before = written(tmp_path, "a;b_[k] 1\na;0x1f 1\na;b_[k] 1\nc 0\n", "before")
    after = written(tmp_path, "a;0x2e 4\na;b_[k] 6\n", "after")
    assert flamewright("diff-folded", *flags.split(), before, after).stdout == output


def test_diff_folded_keeps_fractions(tmp_path):
    sides = written(tmp_path, "a 1\nb 3\n", "before"), written(tmp_path, "a 0.25\nb 1.75\n", "after")
    assert flamewright("diff-folded", *sides).stdout == "a 1 0.25\nb 3 1.75\n"
    assert flamewright("diff-folded", "-n", *sides).stdout == "a 0.5 0.25\nb 1.5 1.75\n"
