"""usage: fixed_work.py [ROUNDS]. Works 30 frames deep, as a web framework's view does.

Without ROUNDS, it reads one count after another, and answers each with a line when that work is done.
"""

import sys


def handle(depth: int, words: list[str]) -> int:
    if depth:
        return handle(depth - 1, words)
    counts: dict[str, int] = {}
    for word in words:
        counts[word[:2]] = counts.get(word[:2], 0) + len(word)
    return len(sorted(counts))


WORDS = [str(number * number) for number in range(1_000)]
for rounds in sys.argv[1:] or sys.stdin:
    for _ in range(int(rounds)):
        handle(28, WORDS)
    print(flush=True)
