"""usage: scenes.py SCENE [wait]. With "wait" it says "ready" and starts at the next line of input."""

import ctypes
import functools
import os
import random
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from typing import Any


def repeat(step: Callable[[], object], seconds: float = 0.6) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        step()


def spin(rounds: int = 20_000) -> int:
    total = 0
    for number in range(rounds):
        total += number * number  # the hot line
    return total


def heavy(rounds: int) -> None:
    spin(3 * rounds)


def light(rounds: int) -> None:
    spin(rounds)


def ratio() -> None:
    def step() -> None:
        rounds = random.randrange(2_000, 6_000)
        heavy(rounds)
        light(rounds)

    repeat(step, 1)


def left_inner(value: int) -> int:
    return value + 1


def right_inner(value: int) -> int:
    return value - 1


def left_outer(value: int) -> int:
    return left_inner(value)


def right_items(value: int) -> Iterator[int]:
    yield right_inner(value)
    yield from map(right_inner, (1, 2))


def right_outer(value: int) -> int:
    return sum(right_items(value))


def alternate() -> None:
    def step() -> None:
        for value in range(1_000):
            left_outer(value)
            right_outer(value)

    repeat(step, 1)


def compare(left: Any, right: Any) -> int:
    spin(50)
    return int(left[0] - right[0])


def through_c() -> None:
    pointer = ctypes.POINTER(ctypes.c_int)
    callback = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(compare)
    numbers = (ctypes.c_int * 200)(*range(200))
    repeat(lambda: ctypes.CDLL(None).qsort(numbers, len(numbers), 4, callback))


def without_gil() -> None:
    data = os.urandom(200_000)
    repeat(functools.partial(zlib.compress, data))


def in_kernel() -> None:
    repeat(functools.partial(os.read, os.open("/dev/urandom", os.O_RDONLY), 1 << 16))


def mixed() -> None:
    for scene in (through_c, without_gil, in_kernel):
        scene()


def logged(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def wrapper(*arguments: object) -> None:
        function(*arguments)

    return wrapper


class Shop:
    def __init__(self) -> None:
        spin()

    class Cart:
        @staticmethod
        @logged
        def größe() -> None:
            def 合計() -> None:
                spin()

            合計()


def names() -> None:
    repeat(lambda: (Shop(), Shop.Cart.größe()))


def evaluated() -> None:
    """Each function calls the one whose number is its own, modulo 3, and is freed at once."""
    helpers = {f"helper_{number}": eval(f"lambda: spin(3_000)  # {number}") for number in range(3)}
    for name, helper in helpers.items():
        helper.__code__ = helper.__code__.replace(co_name=name)
    count = iter(range(10**9))

    def step() -> None:
        number = next(count)
        scope = dict(helpers)
        exec(f"def made_{number}(): helper_{number % 3}()\nmade_{number}()", scope)
        scope.clear()

    repeat(step)


def descend(depth: int) -> None:
    descend(depth - 1) if depth else repeat(spin, 0.3)


def shallower() -> None:
    descend(900)


def deeper() -> None:
    descend(2_000)


def deep() -> None:
    sys.setrecursionlimit(5_000)
    shallower()
    deeper()


def in_child() -> None:
    repeat(spin, 0.3)


def in_thread() -> None:
    repeat(spin, 0.3)


def workers() -> None:
    done = threading.Event()
    threads = [threading.Thread(target=in_thread)] + [threading.Thread(target=done.wait) for _ in range(100)]
    child = os.fork()
    if child == 0:
        in_child()
        os._exit(0)
    for thread in threads:
        thread.start()
    threads[0].join()
    done.set()
    os.waitpid(child, 0)


def nap(seconds: float) -> None:
    time.sleep(seconds)


def naps() -> None:
    nap(0.5)
    repeat(spin, 0.2)


def wait_for_input() -> None:
    print("ready", flush=True)
    sys.stdin.readline()


if sys.argv[2:]:
    wait_for_input()
globals()[sys.argv[1]]()
time.sleep(0.1)  # for the recorder to read the last names
