"""The command line. A command imports the library only when it runs, so that --help is quick."""

import signal
import sys

from cyclopts import App, CycloptsError, Parameter

from tunewright import __version__
from tunewright.cli import check, compare, export, init, status, tune
from tunewright.cli.shared import fail
from tunewright.errors import InputError, TunewrightError

app = App(
    name="tunewright",
    help="Tune a stochastic algorithm and prove the result on unseen instances.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for position, command in enumerate((init.init, check.check, tune.tune, compare.compare, status.status, export.export)):
    app.command(command, sort_key=position)


def main() -> None:
    """Exit with 0 for an answer, 1 if the target or the store failed, 2 for bad input and 130 if interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(exit_on_error=False)
    except CycloptsError:
        sys.exit(2)
    except TunewrightError as error:
        fail(f"Error: {error}", 2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        fail("Interrupted.", 130)
