"""Times redlab beside real Redis and Valkey, interleaved in one run."""
