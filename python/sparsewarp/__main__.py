"""The ``sparsewarp`` command, which is also ``python -m sparsewarp``."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command in ``sys.argv``, and return its exit status."""
    # The program handles Ctrl-C itself, unless it was started with that ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_program(["sparsewarp", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
