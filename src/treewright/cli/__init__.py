"""The `treewright` command. `application` registers the subcommands."""

import signal


def main() -> None:
    """Run the command line."""
    # There is nothing to clean up yet, so Ctrl-C during the imports can end the process without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from treewright.cli.application import run_application

    run_application()
