"""Strict stand-ins for Pyroscope and Parca, on loopback, that keep to the rules in those servers' source."""

import base64
import gzip
import json
import re
import socket
import ssl
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields_of(message):
    """Each field number's values: integers and bytes."""
    fields, at = defaultdict(list), 0
    while at < len(message):
        key, at = take_varint(message, at)
        value, at = take_varint(message, at)
        assert key & 7 in (0, 2)
        if key & 7 == 2:
            assert at + value <= len(message)
            value, at = message[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def packed(values):
    data, at, numbers = b"".join(values), 0, []
    while at < len(data):
        number, at = take_varint(data, at)
        numbers.append(number)
    return numbers


def only(fields, number):
    return fields[number][-1] if fields[number] else 0


class Pprof:
    """Read without Flamewright's help. Damage of any kind raises."""

    def __init__(self, compressed):
        data = gzip.decompress(compressed)
        top = fields_of(data)
        self.size, self.start, self.duration = len(data), only(top, 9), only(top, 10)
        self.strings = [text.decode() for text in top[6]]
        assert self.strings[0] == ""
        self.types = [self.pair(fields_of(value)) for value in top[1]]
        self.period_type = self.pair(fields_of(top[11][0]))
        self.tables = [[fields_of(entry) for entry in top[number]] for number in (3, 4, 5)]
        names = {only(function, 1): self.strings[only(function, 2)] for function in self.tables[2]}
        frames = {only(at, 1): [names[only(fields_of(line), 1)] for line in at[4]] for at in self.tables[1]}
        self.samples = []
        for sample in map(fields_of, top[2]):
            stack = [name for location in packed(sample[1]) for name in frames[location]][::-1]
            labels = dict(self.pair(label) for label in map(fields_of, sample[3]) if only(label, 2))
            self.samples.append((stack, packed(sample[2]), labels))
            assert len(self.samples[-1][1]) == len(self.types)

    def pair(self, fields):
        return self.strings[only(fields, 1)], self.strings[only(fields, 2)]

    def weights(self):
        """The first value of each stack, which starts with its thread's name."""
        weights = Counter()
        for stack, values, labels in self.samples:
            weights[";".join([labels["thread"], *stack] if "thread" in labels else stack)] += values[0]
        return weights


class Refusal(Exception):
    def __init__(self, status, message, headers=None, content_type="application/json"):
        self.reply = status, content_type, json.dumps({"message": message}).encode(), headers or {}


def require(condition, message, status=400):
    if not condition:
        raise Refusal(status, message)


@dataclass
class Push:
    labels: dict
    profile: Pprof


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length or self.server is not self.server.owner.http:
            self.close_connection = True
            return
        status, content_type, reply, headers = self.server.owner.answer(self.path, self.headers, body)
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(reply), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


class StandIn:
    def __init__(self, certificate=None, port=0):
        self.certificate = certificate
        self.pushes, self.requests, self.refusals = [], [], []
        self.before_answer = lambda headers: None  # a test's own behaviour; may raise Refusal
        self.http = None
        # Bound but not listening: it keeps the port ours, and connections refused, while the server is away.
        self.keeper = socket.socket()
        self.keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self.keeper.bind(("127.0.0.1", port))
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.keeper.getsockname()[1]}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self.keeper.close()

    def start(self):
        self.http = ThreadingHTTPServer(self.keeper.getsockname(), Handler, bind_and_activate=False)
        self.http.owner, self.http.allow_reuse_port = self, True
        self.http.server_bind()
        self.http.server_activate()
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self.certificate)
            self.http.socket = context.wrap_socket(self.http.socket, server_side=True)
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if http := self.http:
            self.http = None
            http.shutdown()
            http.server_close()

    def answer(self, path, headers, body):
        self.requests.append((time.monotonic(), headers))
        try:
            self.before_answer(headers)
            self.pushes += self.accept(path, headers, body)
            return 200, *self.SUCCESS, {}
        except Refusal as refusal:
            self.refusals.append(refusal.reply)
            return refusal.reply


def unique_labels(pairs):
    labels = dict(pairs)
    require(len(labels) == len(pairs), "duplicate label name")
    require(all(re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII) for name in labels), "invalid label name")
    require(labels.get("__name__"), "no __name__")
    return labels


class Pyroscope(StandIn):
    """With the default limits, each of which a test may lower."""

    SUCCESS = "application/proto", b""
    most_samples = 16_000
    most_bytes = 4 << 20
    burst_bytes = 2 << 20

    def accept(self, path, headers, body):
        require(path == "/push.v1.PusherService/Push", "not found", 404)
        require(headers["Content-Type"] == "application/proto", "unsupported media type", 415)
        pushes = []
        for series in map(fields_of, fields_of(body)[1]):
            pairs = [(label[1][0].decode(), label[2][0].decode()) for label in map(fields_of, series[1])]
            pushes += [Push(unique_labels(pairs), Pprof(fields_of(sample)[1][0])) for sample in series[2]]
        require(pushes, "no profiles received")
        for push in pushes:
            self.validate(push.labels, push.profile)
        return pushes

    def validate(self, labels, profile):
        require(
            profile.size <= self.most_bytes, "uncompressed profile payload size exceeds limit of some bytes"
        )
        require(profile.size <= self.burst_bytes, "push rate limit exceeded", 429)
        require(-3600 < profile.start / 1e9 - time.time() < 600, "is outside of ingestion window")
        require(len(profile.samples) <= self.most_samples, "exceeds the samples count limit")
        require(all("-" not in name for name, _ in profile.types), "sample type contains -")
        for stack, _, own_labels in profile.samples:
            series = own_labels | labels
            require(
                len(series) <= 30 and max(len(value.encode()) for value in series.values()) <= 2048, "labels"
            )
            # The real server goes on, having made up a service and cut the stack.
            require(series.get("service_name") and len(stack) <= 1000, "would be changed")


class Parca(StandIn):
    SUCCESS = "application/json", b"{}"

    def accept(self, path, headers, body):
        if path != "/api/profiles/writeraw":
            raise Refusal(200, "the web page, which is what any other route gets", content_type="text/html")
        require(len(body) <= 64 << 20, "message larger than max", 429)
        request = json.loads(body)
        require(set(request) <= {"series", "normalized"}, "unknown field")
        pushes = []
        for series in request["series"]:
            labels = unique_labels([(label["name"], label["value"]) for label in series["labels"]["labels"]])
            for sample in series["samples"]:
                pushes.append(Push(labels, Pprof(base64.b64decode(sample["raw_profile"], validate=True))))
                self.validate(labels, pushes[-1].profile)
        return pushes

    def validate(self, labels, profile):
        for table in profile.tables:
            require(
                [only(entry, 1) for entry in table] == list(range(1, len(table) + 1)), "id is not sequential"
            )
        # The real server goes on: it stores only the labels of the series, and lists these with no values.
        for _, _, own_labels in profile.samples:
            require(not own_labels, "a sample's labels would be dropped")
        for value_type in profile.types:
            selector = ":".join([labels["__name__"], *value_type, *profile.period_type])
            require(re.fullmatch(r"[a-zA-Z_]\w*(:\w*){4}", selector, re.ASCII), "invalid profile type", 500)
