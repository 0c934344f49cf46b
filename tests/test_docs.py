"""The docs' code runs, and their settings and links exist."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from pyulerl import torcs
from pyulerl.base import settings
from pyulerl.base.parts import TaskName
from pyulerl.cli import commands
from pyulerl.experiments import sweeps
from pyulerl.runs.configuring import Request, configure

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_commands_and_python_examples_run(page):
    if page.name == "torcs.md" and torcs.readiness():
        pytest.skip(torcs.readiness())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", "\n".join(blocks(page, "sh"))], env=os.environ | {"PATH": path}, check=True)
    names = {"__name__": "notebook"}
    exec("\n".join(blocks(page, "python")), names)
    assert names.keys() & {"run", "sensors"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_longer_commands_parse(page):
    for line in re.findall(r"^    pyulerl (.*)", page.read_text(), re.MULTILINE):
        command, arguments = typer.main.get_command(commands.app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        assert command.make_context(line, arguments).params


def test_toml_examples_are_valid():
    for page in "settings", "scaling":
        Path(f"{page}.toml").write_text(blocks(ROOT / f"docs/{page}.md", "toml")[0])
    assert configure("race", "settings.toml").controller.optimiser == "cma-es"
    assert len(sweeps._plan(Request(None, "scaling.toml"))[1]) == 4


@pytest.mark.parametrize("task", TaskName.built_in_names())
def test_every_setting_is_documented(task):
    text = (ROOT / "docs/settings.md").read_text()
    keys = {
        path.rpartition(".")[2] for path in settings.key_paths(settings._type_info(TaskName(task).load().config_type))
    }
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
