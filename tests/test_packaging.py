"""An editable install hides a package that a wheel would lack. tests/slow/test_installs.py builds real ones."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(file.parent.relative_to(ROOT).parts) for file in ROOT.glob("pyulerl/**/*.py")}
    assert set(listed) == found | {"pyulerl.csrc", "pyulerl.viewer"}
