"""Tables of any size, made of Wikipedia's accounts, and the command line that reads them."""

import subprocess
import sys
from itertools import cycle, islice
from typing import NamedTuple

import pandas as pd

# A small generator and topic model, so that a run's time is not all theirs.
_WRITER = {"vocabulary": 500, "embedding": 32, "head_size": 16, "epochs": 2}
LIGHT = {
    "folds": 2,
    "query_budget": 100,
    "attack": {
        "petgen": _WRITER | {"steps": 5},
        "malcom": _WRITER | {"steps": 5},
        "search": _WRITER,
    },
    "defense": {"topic": {"encoder": "lda"}},
}


class Size(NamedTuple):
    accounts: int
    posts: int  # an account
    words: int  # a post


def table_of(wikipedia, size):
    """Each account goes on in the words of others with its label, so that no post repeats."""
    rows = []
    for label in (0, 1):
        alike = [account for account in wikipedia.accounts if account.labels[0] == label]
        running = " ".join(text for account in alike for text in account.texts).split()
        # A prime number of words, so that a second pass is cut at other places.
        words = cycle(running[:50_021])
        for number in range(size.accounts // 2):
            context = alike[number % len(alike)].posts[-1].context
            for _ in range(size.posts):
                rows.append(
                    (f"{label}-{number}", " ".join(islice(words, size.words)), context, label)
                )
    return pd.DataFrame(rows, columns=["account", "text", "context", "label"])


def bench(*arguments, **options):
    command = [sys.executable, "-m", "bench", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout
