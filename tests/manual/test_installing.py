"""Examples that install something elsewhere. Each goes as far as it can with no engine or pod."""

import json
import os
import re
import shlex
import shutil
import socket
from types import SimpleNamespace

import pytest

from tests.openclaw.bots import ID, OpenClaw
from tests.support.deploy_tools import DEPLOY, output_of, tool
from tests.support.manual import examples
from tests.support.processes import ROOT


@pytest.fixture
def run(tmp_path):
    """In a copy of the folders that the examples name, which is also the home."""
    for folder in ("deploy", "plugins"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.env"))
    variables = {"HOME": str(tmp_path), "PATH": f"{tool('helm').parent}:{os.defpath}"}
    return lambda script: output_of("bash", "-euc", script, cwd=tmp_path, env=variables)


def test_the_image_has_the_port_and_the_folder_that_its_example_names():
    build, start = map(shlex.split, "".join(examples("docker")).splitlines())
    dockerfile = (ROOT / build[build.index("--file") + 1]).read_text()
    port, folder = (start[start.index(o) + 1].split(":")[-1] for o in ("--publish", "--volume"))
    assert build[build.index("--tag") + 1] == start[-1]
    assert f"EXPOSE {port}\n" in dockerfile and f"IANAGENTS_DATA_DIR={folder}" in dockerfile


def test_compose_takes_the_files_and_options_of_its_example(run):
    without_engine = """docker() {
        docker-compose "$2" "$3" "$4" --help "${@:5}" >/dev/null
        docker-compose "$2" "$3" config --services
    }\n"""
    (example,) = examples("compose")
    assert re.search(r" exec (\S+)", example)[1] in run(without_engine + example).splitlines()


def test_the_chart_renders_with_the_secret_and_settings_of_its_example(run):
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        server = f"--server=http://127.0.0.1:{nobody.getsockname()[1]}"
        without_cluster = f"""
            kubectl() {{ command kubectl "$@" --dry-run=client --output=name {server}; }}
            helm() {{ command helm template "${{@:2}}"; }}\n"""
        secret, manifests = run(without_cluster + "".join(examples("helm"))).split("\n", 1)
    values = (DEPLOY / "helm/ianagents/values.yaml").read_text()
    assert f"ecret: {secret.removeprefix('secret/')}\n" in values
    assert all(each in manifests for each in ("kind: Ingress", "kafka:9092", "registry.example/"))


def is_part(part, whole):
    if isinstance(part, dict):
        return all(name in whole and is_part(part[name], whole[name]) for name in part)
    return part == whole


def test_the_guide_sets_openclaw_up_as_its_tests_do(run, tmp_path):
    script, settings = examples("openclaw")
    run(script)
    api = SimpleNamespace(url="", key="iak_...")
    OpenClaw(tmp_path / "tested", api, llm=api)
    tested = tmp_path / "tested/.openclaw"
    run(f"diff -r .openclaw/extensions/{ID} {tested}/extensions/{ID}")
    shown = json.loads(settings.replace("my-bot", "project"))
    assert is_part(shown, json.loads((tested / "openclaw.json").read_text()))
