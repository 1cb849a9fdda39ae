"""The manual's commands for the jobs run, in their order."""

import os
import re
import subprocess

from program import PROGRAM, ROOT
from samples import embedder, films, json_lines, plays, ratings, table, tagged, tickets, write


def test_the_jobs_commands_run():
    write("tickets.csv", table(tickets()))
    write("test.csv", table(tickets(30, seed=1)))
    write("new.csv", table([(n, *row) for n, row in enumerate(tickets(9))], "id,text,label"))
    write("posts.csv", table([(text, "|".join(tags)) for text, tags in tagged()], "body,tags"))
    write("posts.jsonl", json_lines(tagged(), "text,labels"))
    write("ratings.csv", table([(u[1:], *rest) for u, *rest in ratings()], "userId,movieId,rating"))
    write("today.csv", table([(90, 1, 5), (90, 4, 4)], "userId,movieId,rating"))
    write("plays.txt", table(plays(), "", delimiter=" "))
    write("movies.csv", films())
    write("in-stock.csv", films(range(30)))
    embedder("potion-base-8M")

    page = (ROOT / "docs/command.md").read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```$", page[: page.index("## inspect")], re.M | re.S)
    script = "".join(blocks)
    assert script.count("strewn ") > 15
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-exo", "pipefail", "-c", script]
    result = subprocess.run(shell, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
