"""The signals on which the command shuts down in an orderly way."""

import signal

# Windows has no SIGHUP.
EXIT_SIGNALS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}
