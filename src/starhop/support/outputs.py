"""Result files. One replaces only a file that is provably an earlier result of its kind, and unchanged.

The proof is a seal: a hash of the kind and the content. It is kept in an extended attribute of the file or,
on a system without those, in a hidden file beside it.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from starhop.errors import SettingsError
from starhop.support.files import replacing, write_file

_ATTRIBUTE = "user.starhop.seal"


@dataclass(frozen=True)
class ResultFile:
    path: Path
    option: str
    """That names the file on the command line."""
    kind: str

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Refuse now what could not be written after a long run."""
        path = self.path
        with self._blamed():
            if self._is_stream():
                return
            if path.exists() and any(map(path.samefile, inputs)):
                raise self._refusal("is being read. Give a new name")
            if path.exists() and not (path.is_file() and self._is_replaceable()):
                raise self._refusal(
                    f"Starhop did not write as {self.kind}, or which has changed since. "
                    "Give a new name, or delete it"
                )
            TemporaryFile(dir=path.resolve().parent).close()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yields a path to write to, which takes the file's place if all goes well."""
        self.check()
        with self._blamed():
            if self._is_stream():
                yield self.path
                return
            with replacing(self.path.resolve()) as partial:
                yield partial
                self.check()  # Another program may have made the file meanwhile.
                self._seal(partial)

    def write(self, content: bytes) -> None:
        with self.writing() as partial:
            partial.write_bytes(content)

    def _is_stream(self) -> bool:
        """Such as /dev/stdout."""
        return self.path.is_char_device() or self.path.is_fifo()

    def _is_replaceable(self) -> bool:
        seals = self._seals()
        return not self.path.stat().st_size or (bool(seals) and self._hash(self.path) in seals)

    def _seals(self) -> list[bytes]:
        found = []
        with suppress(OSError, AttributeError):
            found.append(os.getxattr(self.path, _ATTRIBUTE))
        with suppress(FileNotFoundError):
            found += self._beside.read_bytes().split()
        return found

    def _seal(self, partial: Path) -> None:
        seal = self._hash(partial)
        try:
            os.setxattr(partial, _ATTRIBUTE, seal)
        except (OSError, AttributeError):
            # With the old file's seal too, which must hold until the rename.
            old = [self._hash(self.path)] if self.path.exists() else []
            write_file(self._beside, b"\n".join([seal, *old]))

    def _hash(self, path: Path) -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(self.kind.encode())).hexdigest().encode()

    @property
    def _beside(self) -> Path:
        path = self.path.resolve()
        return path.with_name(f".{path.name}.starhop")

    def _refusal(self, cause: str) -> SettingsError:
        return SettingsError(f"{self.option} would overwrite {self.path}, which {cause}.")

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SettingsError(f"Cannot write {self.option} {self.path}: {error.strerror}.") from error


def check_empty(folder: Path) -> None:
    """For results of several files."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SettingsError(f"{folder} is not empty. Give -o a new or empty folder.")
    except OSError as error:
        raise SettingsError(f"Cannot write to {folder}: {error.strerror}.") from error


@contextmanager
def result_folder(folder: Path, names: Iterable[str]) -> Iterator[list[Path]]:
    """Yields a path to write to for each name. The files appear once all are written, the first one last."""
    check_empty(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            yield [stack.enter_context(replacing(folder / name)) for name in names]
    except OSError as error:
        raise SettingsError(f"Cannot write to {folder}: {error.strerror}.") from error
