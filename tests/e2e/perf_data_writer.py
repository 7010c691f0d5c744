"""Writes perf.data files by hand, for what this machine's perf can't be made to record."""

import struct

IP, TID, TIME, READ, CALLCHAIN, PERIOD, IDENTIFIER = 1, 2, 4, 16, 32, 256, 1 << 16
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


def name(text, time):
    return side_record(3, struct.pack("<ii", PID, PID) + padded(text), time)


def mapping(path, start, time):
    return side_record(1, struct.pack("<ii", PID, PID) + words(start, 0x1000, 0) + padded(path), time)


def lost(count, time):
    return side_record(2, words(1, count), time)


def lost_samples(count):
    return side_record(13, words(count), 0)


def sample(time, event=1, period=1, counters=None):
    """`event` counts from 1. `counters` are the running totals of all events, for a sampled group."""
    group = [len(counters), *(x for pair in enumerate(counters, 1) for x in pair[::-1])] if counters else []
    head = words(event, 0x1000) + struct.pack("<ii", PID, PID)
    return record(9, head + words(time, period, *group, 2, USER_CONTEXT, 0x1000))


ROUND = record(68, b"", 0)


def attributes(grouped):
    sample_id_all, exclude_kernel, group_with_ids = 1 << 18, 1 << 5, 8 | 4
    fields = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN | (READ if grouped else 0)
    return struct.pack("<II", 0, 64) + words(
        0, 1, fields, group_with_ids, sample_id_all | exclude_kernel, 0, 0
    )


def event_names(events, grouped):
    entries = (
        attributes(grouped) + struct.pack("<I", 1) + sized(text) + words(n)
        for n, text in enumerate(events, 1)
    )
    return struct.pack("<II", len(events), 64) + b"".join(entries)


def as_pipe(records, events=("cycles",), grouped=False):
    declared = b"".join(record(64, attributes(grouped) + words(n + 1), 0) for n in range(len(events)))
    named = record(80, words(12) + event_names(events, grouped), 0)
    return b"PERFILE2" + words(16) + declared + named + b"".join(records)


def as_file(records, events=("cycles",), grouped=False):
    ids = words(*range(1, len(events) + 1))
    entries = b"".join(attributes(grouped) + words(104 + 8 * n, 8) for n in range(len(events)))
    data, names = b"".join(records), event_names(events, grouped)
    data_at = 104 + len(ids) + len(entries)
    header = b"PERFILE2" + words(
        104, 80, 104 + len(ids), len(entries), data_at, len(data), 0, 0, 1 << 12, 0, 0, 0
    )
    return header + ids + entries + data + words(data_at + len(data) + 16, len(names)) + names
