"""Tools for those who work on redlab. Run them from the root of the project."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
