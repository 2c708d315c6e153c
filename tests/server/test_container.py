"""What the image and the compose file promise, short of running Docker."""

import re
import tomllib
from importlib import import_module
from pathlib import Path

import yaml
from typer.testing import CliRunner

from agent.tools.answering import DEFAULT_FOLDER
from server.cli import app

ROOT = Path(__file__).resolve().parents[2]


def test_the_image_has_every_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [extras] = re.findall(r'"\.\[(.*)\]"', (ROOT / "Dockerfile").read_text())
    assert set(extras.split(",")) == set(project["optional-dependencies"])


def test_the_server_listens_on_the_port_that_its_host_names(monkeypatch):
    ports = []
    monkeypatch.setattr(
        import_module("server.cli.serve"), "serve", lambda host, port, *_: ports.append(port)
    )
    for options in ([], ["--port", "9000"]):
        CliRunner().invoke(app, ["serve", *options], env={"PORT": "8080"})
    assert ports == [8080, 9000]


def test_the_compose_file_has_the_policies_and_no_password_in_a_url():
    shop = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["shop"]
    assert f"./{DEFAULT_FOLDER}:/data/{DEFAULT_FOLDER}:ro" in shop["volumes"]
    assert "$" not in shop["environment"]["SHOPKEEPER_DATABASE_URL"]
    assert shop["environment"]["PGPASSWORD"].startswith("${POSTGRES_PASSWORD")
