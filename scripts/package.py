"""Builds the release archive for this platform: python3 -m scripts.package"""

import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from scripts import ROOT

VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"][
    "version"
]
COMPLETIONS = {
    "bash": "redlab.bash",
    "zsh": "_redlab",
    "fish": "redlab.fish",
    "powershell": "_redlab.ps1",
}


def build_archive() -> Path:
    """The archive holds one folder, with the binary, its manual and shell completions."""
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    platform = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    is_windows = "windows" in platform
    binary = ROOT / "target" / "release" / ("redlab.exe" if is_windows else "redlab")
    name = f"redlab-{VERSION}-{platform}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        shutil.copytree(ROOT / "docs", folder / "docs")
        for file in (binary, ROOT / "README.md", ROOT / "LICENSE"):
            shutil.copy(file, folder)
        (folder / "completions").mkdir()
        for shell, file_name in COMPLETIONS.items():
            script = subprocess.check_output([binary, "completions", shell])
            (folder / "completions" / file_name).write_bytes(script)
        base = str(ROOT / "target" / "dist" / name)
        return Path(shutil.make_archive(base, "zip" if is_windows else "gztar", scratch, name))


if __name__ == "__main__":
    print(build_archive())
