"""Telling one version of a target from another by its files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tunewright.errors import TargetError
from tunewright.runs.files import WatchedFile
from tunewright.runs.store import Version

DATA = "the file "


class Identity:
    """What a target is at one moment.

    `facts` are digests of what is not in a file. `programs` are files that the target runs. `data` are other files
    that its command names: inputs, unless the target turns out to write them.
    """

    def __init__(
        self,
        facts: Mapping[str, str],
        programs: Mapping[str, Path],
        data: Mapping[str, Path],
        settle: Callable[[], None] = lambda: None,
    ) -> None:
        paths = {**programs, **{DATA + name: path for name, path in data.items() if name not in programs}}
        self._files = {label: WatchedFile(path) for label, path in paths.items()}
        self.parts = {**facts, **{label: file.digest for label, file in self._files.items()}}
        self.settle = settle

    def differences(self, version: Version) -> list[str]:
        """What has changed since `version`. A data file that it did not list is one that its runs wrote."""
        labels = [*version.parts, *(label for label in self.parts if not label.startswith(DATA))]
        return [label for label in dict.fromkeys(labels) if self.parts.get(label) != version.parts.get(label)]

    def find(self, versions: Iterable[Version]) -> Version | None:
        return next((version for version in versions if not self.differences(version)), None)

    def watch_only(self, version: Version) -> None:
        self._files = {label: file for label, file in self._files.items() if label in version.parts}

    def drop_outputs(self) -> list[str]:
        """Call after the first run: a data file that it touched is an output. Returns their labels."""
        outputs = [label for label, file in self._files.items() if label.startswith(DATA) and file.touched()]
        self._files = {label: file for label, file in self._files.items() if label not in outputs}
        return outputs

    def check_unchanged(self) -> None:
        for label, file in self._files.items():
            if file.changed():
                advice = " If the target writes it, delete it first." if label.startswith(DATA) else ""
                raise changed_meanwhile(label, advice)


def changed_meanwhile(label: str, advice: str = "") -> TargetError:
    return TargetError(
        f"{label} changed while the study was running. The runs of the old version are kept, and are not mixed with "
        f"new ones. Run the same command again to start on the new version, or undo the change to carry on.{advice}"
    )
