import math
import re

import pytest

from support import BUILD, ROOT, run


def loss_by_hand(share):
    """Adagrad on a row of three scores, the first of them right, which is `share` of the batch."""
    scores, squares = [0.0] * 3, [0.0] * 3
    for _ in range(100):
        total = sum(map(math.exp, scores))
        odds = [math.exp(score) / total for score in scores]
        for place in range(3):
            gradient = share * (odds[place] - (place == 0))
            squares[place] += gradient**2
            scores[place] -= gradient / (math.sqrt(squares[place]) + 1e-10)
    return -share * math.log(odds[0])


def test_hello_reaches_the_loss_that_adagrad_gives_by_hand():
    loss, rest = run(BUILD / "examples/hello/hello").stdout.split(" ", 1)
    assert rest == "loss after 100 steps\n"
    assert float(loss) == pytest.approx(loss_by_hand(0.5) + 2 * loss_by_hand(0.25), abs=6e-5)


def test_the_readme_lists_hello_as_it_is():
    listings = re.findall(r"^```c\n(.*?)^```$", (ROOT / "README.md").read_text(), re.M | re.S)
    assert (ROOT / "examples/hello/hello.c").read_text() in listings
