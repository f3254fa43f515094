"""Real client programs against `redlab serve`."""
