"""Installs the committed redlab in each way that the manual gives, and tries it out."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from scripts import ROOT
from scripts.package import VERSION, build_archive


def cargo_install(root: Path, *source: str | Path) -> Path:
    # One target folder for all, so that the libraries are compiled once. Our own crates are
    # cleaned out of it, or Cargo would take an earlier build for this source's.
    subprocess.run(["cargo", "clean", "--release", "--workspace"], cwd=ROOT, check=True)
    options: list[str | Path] = ["--locked", "--root", root, "--target-dir", ROOT / "target"]
    subprocess.run(["cargo", "install", *options, *source], cwd=root, check=True)
    return root / "bin" / "redlab"


def from_git(folder: Path) -> Path:
    return cargo_install(folder, "--git", ROOT.as_uri(), "redlab")


def from_crates(folder: Path) -> Path:
    """The engine is not in a registry, so its unpacked crate stands in for it."""
    package = ["cargo", "package", "--workspace", "--locked", "--no-verify", "--allow-dirty"]
    subprocess.run(package, cwd=ROOT, check=True)
    program, engine = (f"{name}-{VERSION}" for name in ("redlab", "redlab-engine"))
    for crate in (program, engine):
        shutil.unpack_archive(ROOT / "target" / "package" / f"{crate}.crate", folder, "gztar")
    patch = f"patch.crates-io.redlab-engine.path={json.dumps(str(folder / engine))}"
    return cargo_install(folder, "--path", folder / program, "--config", patch)


def from_archive(folder: Path) -> Path:
    shutil.unpack_archive(build_archive(), folder)
    return next(folder.iterdir()) / "redlab"


def use(binary: Path, desk: Path) -> None:
    def expect(arguments: str, status: int, words: str) -> None:
        command = [str(binary), "--lang", "en", *arguments.split()]
        env = {**os.environ, "REDLAB_HOME": str(desk / "home")}
        done = subprocess.run(command, cwd=desk, env=env, input=b"", capture_output=True)
        if done.returncode != status or words.encode() not in done.stdout:
            raise SystemExit(f"{command} ended with {done.returncode}: {done.stderr.decode()}")

    expect("demo locks", 0, "DELEX")
    expect("race", 0, "lock-get-del")
    expect("race lock-get-del --stalls 1", 1, "own-release")
    (desk / "ada.txt").write_text("INCRBY page:views 5\n")
    expect("grade first-homework ada.txt --exercise views", 0, "ada")


def main() -> None:
    ways: list[Callable[[Path], Path]] = [from_archive, from_git, from_crates]
    for install in ways:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as desk:
            use(install(Path(folder)), Path(desk))
        print(f"{install.__name__}: installed and used")


if __name__ == "__main__":
    main()
