"""The command line. A command imports the library only when it runs, so that --help is quick."""

import signal
import sys

from cyclopts import App, CycloptsError, Group, Parameter

from tunewright import __version__
from tunewright.cli import (
    analyse,
    check,
    compare,
    demo,
    design,
    export,
    extend,
    init,
    model,
    report,
    run,
    screen,
    simplify,
    status,
    tune,
)
from tunewright.cli.output import fail
from tunewright.errors import InputError, TunewrightError

app = App(
    name="tunewright",
    help="Tune a stochastic algorithm and prove the result on unseen instances.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
GROUPS = {
    "Getting started": (demo.demo, init.init, check.check, run.run),
    "Questions": (screen.screen, model.model, tune.tune, simplify.simplify, extend.extend, compare.compare),
    "Results": (status.status, report.report, export.export),
    "Experiments run elsewhere": (design.design, analyse.analyse),
}
for title, commands in GROUPS.items():
    group = Group.create_ordered(title)
    for position, command in enumerate(commands):
        app.command(command, group=group, sort_key=position)
for flag in ("--help", "--version"):
    app[flag].group = "Options"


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
