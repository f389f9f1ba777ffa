"""The keys of an irace scenario, from version 1 to 4: the honoured, the idle and the refused."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from tunewright.errors import InputError, suggest, whole
from tunewright.formats.r_settings import Code, Setting, read_settings
from tunewright.formats.text import blamed_on, number

RENAMED = {
    "instanceDir": "trainInstancesDir",
    "instanceFile": "trainInstancesFile",
    "testInstanceDir": "testInstancesDir",
    "testInstanceFile": "testInstancesFile",
    "candidatesFile": "configurationsFile",
    "hookRun": "targetRunner",
    "hookRunRetries": "targetRunnerRetries",
    "timeBudget": "maxTime",
    "signifDigits": "digits",
}
HONOURED = """parameterFile forbiddenFile configurationsFile digits execDir trainInstancesDir trainInstancesFile
    testInstancesDir testInstancesFile deterministic targetRunner targetRunnerLauncher targetRunnerLauncherArgs
    targetCmdline targetRunnerRetries targetRunnerTimeout aclib maxExperiments minExperiments maxTime capping boundMax
    boundDigits boundPar seed parallel"""
# These steer irace's own search, its printing or its scheduling. Ours answers the same question in its own way.
OF_THE_RACE = """testType firstTest eachTest confidence elitist elitistNewInstances elitistLimit nbIterations
    nbExperimentsPerIteration nbConfigurations nbCandidates minNbSurvival mu softRestart softRestartThreshold
    postselection sampleInstances blockSize cappingType cappingAfterFirstTest boundType boundAsTimeout
    budgetEstimation timeEstimate minMeasurableTime testNbElites testIterationElites"""
IDLE = "logFile debugLevel quiet loadBalancing mpi scenarioFile configurationFile targetRunnerData"
ONE_AT_A_TIME = "each run is judged by itself here, so have the target runner print the cost"
QUEUED = "have the runner run the program itself, and submit jobs through [cluster] or --scheduler"
REFUSED = {
    "targetEvaluator": ONE_AT_A_TIME,
    "hookEvaluate": ONE_AT_A_TIME,
    "batchmode": QUEUED,
    "sgeCluster": QUEUED,
    "targetRunnerParallel": "it is R code; use parallel or --scheduler",
    "hookRunParallel": "it is R code; use parallel or --scheduler",
    "repairConfiguration": "it is R code; use forbidden rules or dependent bounds",
    "forbiddenExps": "it is R code; put the rules under [forbidden] in the parameter file",
    "recoveryFile": "irace's log cannot be read; remove the key, since a study resumes from its own store",
    **dict.fromkeys(("instances", "testInstances"), "list the instances in a file or keep them in a folder"),
    "initConfigurations": "it is R code; use configurationsFile",
    "parameters": "it is R code; use parameterFile",
}
KNOWN = [*HONOURED.split(), *OF_THE_RACE.split(), *IDLE.split(), *RENAMED, *REFUSED]


class Scenario:
    """The honoured settings under their present names. An empty one counts as absent."""

    def __init__(self, path: Path) -> None:
        self.path, self.notes = path, list[str]()
        self.written = read_settings(path)
        self._settings: dict[str, Setting] = {}
        for key, (value, place) in self.written.items():
            with blamed_on(place):
                self._admit(key, value, place)
        if unused := [key for key in self.written if key in OF_THE_RACE.split()]:
            self.notes.append(f"These keys steer irace's own race and are not used: {', '.join(unused)}.")

    def __contains__(self, key: str) -> bool:
        return key in self._settings

    def place(self, key: str) -> str:
        return self._settings[key].place if key in self else str(self.path)

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings[key].value) if key in self else default

    def amount(self, key: str, default: float = 0) -> float:
        found = number({"TRUE": "1", "FALSE": "0"}.get(text := self.text(key, str(default)), text))
        if found is None or not 0 <= found < 1e18:
            raise InputError(f"{self.place(key)}: {key} = {text[:40]!r}; expected a number that is not negative")
        return found

    def count(self, key: str, default: int = 0, most: int | None = None) -> int:
        amount = self.amount(key, default)
        with blamed_on(self.place(key)):
            return whole(key, amount, 0, most)

    def _admit(self, key: str, value: Any, place: str) -> None:
        name = RENAMED.get(key, key)
        if key not in KNOWN and not key.startswith("."):  # irace leaves names with a dot for the user's own values.
            hint = " (This looks like SMAC's scenario; see init --from.)" * (key in ("algo", "paramfile", "pcs_fn"))
            raise InputError(f"{key} is not a key of irace; {suggest(key, KNOWN)}{hint}")
        if key in REFUSED and value not in (None, "", 0, "0"):
            raise InputError(f"{key} cannot be honoured: {REFUSED[key]}")
        if isinstance(value, Code) and name == "parallel":
            self.notes.append("parallel is R code, which is never run; give --workers.")
        elif isinstance(value, Code) and name in HONOURED.split():
            raise InputError(f"{key} is R code ({value[:40]}), which is never run; write its value")
        elif name in HONOURED.split() and value not in (None, ""):
            self._settings[name] = Setting(value, place)
