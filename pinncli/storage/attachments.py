"""The files that a problem names, which travel inside its checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from pinncli.errors import InputError, Location


class Attachments:
    """Finds files beside a problem file, and remembers which were asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: dict[str, Path] = {}

    def find(self, name: str, where: Location) -> Path:
        """A path in a file is relative to that file, and one on the command line to the working folder."""
        path = Path(name).expanduser() if where.line is None else self.folder / Path(name).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file `{path}`", "A path in a problem file is relative to that file.", where)
        self.used[name] = path
        return path

    def contents(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.used.items()}


class StoredAttachments(Attachments):
    """Finds only the files that came with a checkpoint."""

    def __init__(self, stored: Mapping[str, bytes]) -> None:
        self._temporary = TemporaryDirectory(prefix="pinn-")
        super().__init__(Path(self._temporary.name))
        self.stored = stored

    def find(self, name: str, where: Location) -> Path:
        if name not in self.stored:
            raise InputError(f"the checkpoint lacks its copy of `{name}`", "Train again.", where)
        if name not in self.used:
            self.used[name] = self.folder / str(len(self.used)) / Path(name).name
            self.used[name].parent.mkdir()
            self.used[name].write_bytes(self.stored[name])
        return self.used[name]
