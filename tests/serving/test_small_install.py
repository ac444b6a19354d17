"""The commands, with no library to import but those that requirements-serve.txt brings."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import starhop
from starhop.cli.missing_libraries import naming_missing_libraries

ROOT = Path(__file__).parents[2]
LISTED = [line for line in (ROOT / "requirements-serve.txt").read_text().splitlines() if line[0] != "#"]


def brought_by(line):
    requirement = Requirement(line)
    yield canonicalize_name(requirement.name)
    for needed in metadata.requires(requirement.name) or []:
        marker = Requirement(needed).marker
        if marker is None or any(marker.evaluate({"extra": extra}) for extra in ["", *requirement.extras]):
            yield from brought_by(needed)


@pytest.fixture(scope="module")
def launcher():
    installed = {"starhop", *(name for line in LISTED for name in brought_by(line))}
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, owners))
    ]
    hide = f"sys.modules.update(dict.fromkeys({absent}))"
    return "-c", f"import sys; {hide}; from starhop.cli.main import main; main()"


def test_the_list_asks_for_the_versions_that_the_package_does():
    assert set(LISTED) < set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])


def test_serving_needs_no_other_library(start, launcher, folder, full_folder):
    server = start("serve", folder, launcher=launcher)
    question = {"clicks": ["Rustic Tent"], "explain": True}
    assert server.request("POST", "/recommend", json=question).json()["items"][0]["reasons"]
    starhop.load(full_folder).save(folder)
    server.wait_until(lambda: "serving model" in server.log.read_text())
    question |= {"events": ["cart"], "max_per_category": 2}
    assert server.request("POST", "/recommend", json=question).json()["titles"]
    assert server.request("POST", "/recommend/batch", json={"requests": [{"clicks": []}]}).is_success
    for path in "/", "/similar?item=Rustic Tent", "/items?q=tent", "/model", "/metrics", "/openapi.json":
        assert server.request("GET", path).is_success


def test_another_command_says_what_to_install(launcher, shop_file):
    result = subprocess.run([sys.executable, *launcher, "inspect", shop_file], capture_output=True, text=True)
    assert result.returncode == 2, result.stderr
    assert "needs duckdb" in result.stderr
    assert "pip install ." in result.stderr


def test_a_missing_module_of_the_users_own_is_not_blamed_on_the_install():
    with pytest.raises(ModuleNotFoundError), naming_missing_libraries():
        import a_helper_of_my_model  # noqa: F401
