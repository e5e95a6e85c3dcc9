"""Each page's examples, run in order in a folder that holds only the configs.

A block that opens with a file name is saved under it. A YAML block must be a valid config. The
commands of an `sh` block run, with `scripts/lglrr` as `lglrr`.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from lglrr_cli.experiment.config.document import load_config

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
BLOCK = re.compile(r"^```(python|yaml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def make_own_files(write_image, write_video):
    def make():
        rng = np.random.default_rng(0)
        for i in range(9):
            write_video(f"clips/{i}.avi", count=12 + i)
        Path("classes.csv").write_text("name,class\n" + "".join(f"{i},{i % 3}\n" for i in range(9)))
        for i in range(40):
            write_image(f"photos/{i}.png", rng.integers(256, size=(8, 8)))
        vectors = (rng.normal(size=(10, 8, 3)) @ rng.normal(size=(10, 3, 64))).reshape(80, 64)
        np.savetxt("measurements.csv", vectors, delimiter=",")
        savemat("faces.mat", {"fea": vectors, "gnd": np.arange(80) // 8})

    return make


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_examples_run(page, lglrr, make_own_files, request):
    if "lglrr reproduce lines" not in PAGES[page]:  # That one keeps a figure of the report.
        request.getfixturevalue("without_report")
    if "lglrr cluster " in PAGES[page]:
        make_own_files()
    shutil.copytree(ROOT / "configs", "configs")
    namespace = {}
    for language, code in BLOCK.findall(PAGES[page]):
        named = re.match(r"# (\S+\.(?:py|yaml))\n", code)
        if named or language == "yaml":
            path = Path(named[1] if named else "example.yaml")
            path.write_text(code)
            assert language == "python" or load_config(str(path)).methods
        elif language == "python":
            exec(code, namespace)
        else:
            for words in (shlex.split(line, comments=True) for line in code.splitlines()):
                if words and words[0] != "scripts/test":
                    assert words[0] in ("lglrr", "scripts/lglrr")
                    result = lglrr(*words[1:])
                    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
