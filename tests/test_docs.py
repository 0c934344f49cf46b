"""The docs' code runs, and their settings and links exist."""

import re
from pathlib import Path

import pytest

from pyulerl import config, race, river, sweeps, torcs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page):
    if page.name == "torcs.md" and torcs.readiness():
        pytest.skip(torcs.readiness())
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names.keys() & {"run", "sensors"}


def test_toml_examples_are_valid():
    for page in "settings", "scaling":
        Path(f"{page}.toml").write_text(blocks(ROOT / f"docs/{page}.md", "toml")[0])
    assert race.TASK.configure("settings.toml").controller.optimiser == "cma-es"
    assert len(sweeps._plan(Path("scaling.toml"))[2]) == 4


@pytest.mark.parametrize("task", [race, river])
def test_every_setting_is_documented(task):
    text = (ROOT / "docs/settings.md").read_text()
    keys = {path.rpartition(".")[2] for path in config._key_paths(config._type_info(task.TASK.config_type))}
    assert [key for key in keys if not re.search(rf"[`.\[]{key}[`.\]]", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            ]
