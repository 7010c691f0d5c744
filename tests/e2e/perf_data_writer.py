"""Writes perf.data files by hand, for what this machine's perf can't be made to record."""

import struct

IP, TID, TIME, READ, CALLCHAIN, PERIOD, RAW, IDENTIFIER = 1, 2, 4, 16, 32, 256, 1 << 10, 1 << 16
OFF_CPU = "offcpu-time"
USER_MODE, USER_CONTEXT = 2, 2**64 - 512
PID = 4_000_000


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def sized(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def record(kind, body, flags=USER_MODE):
    return struct.pack("<IHH", kind, flags, 8 + len(body)) + body


def side_record(kind, body, time):
    return record(kind, body + struct.pack("<iiQQ", PID, PID, time, 1))


def name(text, time, tid=PID):
    return side_record(3, struct.pack("<ii", PID, tid) + padded(text), time)


def mapping(path, start, time):
    return side_record(1, struct.pack("<ii", PID, PID) + words(start, 0x1000, 0) + padded(path), time)


def lost(count, time):
    return side_record(2, words(1, count), time)


def lost_samples(count):
    return side_record(13, words(count), 0)


def sample(time, event=1, period=1, counters=None, tid=PID):
    """`event` counts from 1. `counters` are the running totals of all events, for a sampled group."""
    group = [len(counters), *(x for pair in enumerate(counters, 1) for x in pair[::-1])] if counters else []
    head = words(event, 0x1000) + struct.pack("<ii", PID, tid)
    return record(9, head + words(time, period, *group, 2, USER_CONTEXT, 0x1000))


def wait(time, nanoseconds, ids=(PID, PID), event=1):
    """As `perf record --off-cpu` writes it. The outer fields are those of the task that left the CPU next."""
    raw = struct.pack("<ii", *ids) + words(nanoseconds, 2, USER_CONTEXT, 0x1000, 0) + bytes(4)
    head = words(event, 0xFFFFFFFF81000000) + struct.pack("<ii", 0, 0) + words(time, 1)
    return record(9, head + struct.pack("<I", len(raw)) + raw, flags=1)


ROUND = record(68, b"", 0)


def attributes(event, grouped):
    """`grouped` is False, True, or "inherited"."""
    inherit, sample_id_all, exclude_kernel, group_with_ids = 2, 1 << 18, 1 << 5, 8 | 4
    fields = IDENTIFIER | IP | TID | TIME | PERIOD | (READ if grouped else 0)
    kind, config, chain = (1, 10, RAW) if event == OFF_CPU else (0, 0, CALLCHAIN)
    flags = sample_id_all | exclude_kernel | (inherit if grouped == "inherited" else 0)
    return struct.pack("<II", kind, 64) + words(config, 1, fields | chain, group_with_ids, flags, 0, 0)


def event_names(events, grouped):
    entries = (
        attributes(text, grouped) + struct.pack("<I", 1) + sized(text) + words(n)
        for n, text in enumerate(events, 1)
    )
    return struct.pack("<II", len(events), 64) + b"".join(entries)


def as_pipe(records, events=("cycles",), grouped=False):
    declared = b"".join(
        record(64, attributes(text, grouped) + words(n), 0) for n, text in enumerate(events, 1)
    )
    named = record(80, words(12) + event_names(events, grouped), 0)
    return b"PERFILE2" + words(16) + declared + named + b"".join(records)


def as_file(records, events=("cycles",), grouped=False):
    ids = words(*range(1, len(events) + 1))
    entries = b"".join(attributes(text, grouped) + words(104 + 8 * n, 8) for n, text in enumerate(events))
    data, names = b"".join(records), event_names(events, grouped)
    data_at = 104 + len(ids) + len(entries)
    header = b"PERFILE2" + words(
        104, 80, 104 + len(ids), len(entries), data_at, len(data), 0, 0, 1 << 12, 0, 0, 0
    )
    return header + ids + entries + data + words(data_at + len(data) + 16, len(names)) + names
