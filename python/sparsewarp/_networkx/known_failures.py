"""NetworkX's own tests that this back end fails, each with its reason."""

KNOWN_FAILURES: dict[str, str] = {}
