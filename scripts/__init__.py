"""Tools for those who work on redlab. Run them from the root of the project."""
