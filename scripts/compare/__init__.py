"""Compares redlab with real Redis. `docs/testing.md` explains how."""
