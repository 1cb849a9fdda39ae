"""The manual's programs print what it says, and its links lead somewhere."""

import re
import subprocess

import pytest

from support import BUILD, ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(
        page
        for folder in ("docs", "examples/*", "bindings/*", "tests")
        for page in ROOT.glob(f"{folder}/*.md")
    ),
]
PROGRAM = re.compile(r"^```(c|cpp)\n(.*?)^```\n\n```text\n(.*?)^```$", re.M | re.S)
COMPILERS = {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++20"]}


@pytest.mark.long
@pytest.mark.parametrize("page", ["guide.md", "c-api.md", "text.md"])
def test_its_programs_print_what_follows_them(page, tmp_path):
    text = (ROOT / "docs" / page).read_text()
    programs = PROGRAM.findall(text)
    assert len(programs) == text.count("int main(") > 0
    for language, source, expected in programs:
        (tmp_path / f"main.{language}").write_text(source)
        flags = [
            "-Wall",
            "-Werror",
            f"-I{ROOT}/include",
            BUILD / "libstrewn.so",
            f"-Wl,-rpath,{BUILD}",
        ]
        subprocess.check_call([*COMPILERS[language], f"main.{language}", *flags], cwd=tmp_path)
        assert subprocess.check_output("./a.out", cwd=tmp_path, text=True) == expected


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []
