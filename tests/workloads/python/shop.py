"""A Flask application whose one page spends its time in three functions, in the ratio 4:2:1 or so."""

import importlib
from typing import Any

flask: Any = importlib.import_module("flask")
app = flask.Flask(__name__)


def rank(count: int) -> int:
    best = 0
    for number in range(count):
        best = max(best, number * 7919 % 1009)
    return best


def describe(count: int) -> str:
    text = ""
    for number in range(count):
        text = f"{number:x}{text[:8]}"
    return text


def total(count: int) -> int:
    amount = 0
    for number in range(count):
        amount += number * 3
    return amount


def basket() -> Any:
    return flask.jsonify(rank(12_000), describe(5_000), total(10_000))


app.add_url_rule("/", view_func=basket)
