import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.agent.test_offline import SHIP
from tests.support.servers import ServerProcess, shopkeeper

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_has_every_file_and_sells_from_another_folder(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall("installed")
    # Without site's hooks, the editable install of this checkout cannot stand in for the wheel.
    paths = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    command = [
        sys.executable,
        "-S",
        "-c",
        "import server.cli as cli; print(cli.__file__); cli.main()",
    ]

    with ServerProcess(command=command, PYTHONPATH=paths, PYTHONUNBUFFERED="1") as server:
        session = shopkeeper("chat", server.url, typed=f"add oat cookies\n{SHIP}\ny\n")

    assert server.log.read_text().startswith(str(tmp_path / "installed"))
    assert "is confirmed" in session.stdout
    packages = ("agent", "executor", "language", "protocol", "server", "store")
    tracked = subprocess.check_output(["git", "ls-files", *packages], cwd=ROOT, text=True).split()
    assert [name for name in tracked if not Path("installed", name).exists()] == []
