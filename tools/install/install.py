"""Installs ascend_fake into PREFIX, laid out as a CANN toolkit, or updates an earlier installation there."""

import argparse
import os
import shlex
import sys
import tarfile
from pathlib import Path, PurePosixPath

# The list of installed files. The archive holds it too, so an unpacked archive can be updated.
RECORD = PurePosixPath("share/ascend_fake/files.txt")


class InstallError(Exception):
    pass


def recorded_files(prefix: Path) -> set[PurePosixPath]:
    if not (prefix / RECORD).is_file():
        return set()
    paths = {PurePosixPath(line) for line in (prefix / RECORD).read_text(encoding="utf-8-sig").splitlines() if line}
    for path in paths:
        if path.is_absolute() or ".." in path.parts:
            raise InstallError(f"{prefix / RECORD} lists {path}, which is outside {prefix}. Remove that line.")
    return paths


def refuse_foreign_files(prefix: Path, paths: set[PurePosixPath]) -> None:
    """A real toolkit has the same file names, and must never be overwritten."""
    for path in sorted(paths):
        if os.path.lexists(prefix / path):
            raise InstallError(f"{prefix / path} exists and is not from ascend_fake. Choose another folder.")


def write(archive: tarfile.TarFile, entry: tarfile.TarInfo, path: Path) -> None:
    """Replaces the file in one step, so that a running program keeps the library that it has mapped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.unlink(missing_ok=True)
    if entry.issym():
        partial.symlink_to(entry.linkname)
    else:
        content = archive.extractfile(entry)
        assert content is not None
        partial.write_bytes(content.read())
        partial.chmod(entry.mode)
    partial.replace(path)


def install(archive: tarfile.TarFile, prefix: Path) -> None:
    entries = {PurePosixPath(entry.name.split("/", 1)[1]): entry for entry in archive}
    earlier = recorded_files(prefix)
    refuse_foreign_files(prefix, entries.keys() - earlier)
    for path in earlier - entries.keys():
        (prefix / path).unlink(missing_ok=True)
    # The record goes first, so that an interrupted installation can be run again.
    for path in sorted(entries, key=lambda path: (path != RECORD, entries[path].offset)):
        write(archive, entries[path], prefix / path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="install", usage="./bazelw run //:install -- PREFIX", description=__doc__)
    parser.add_argument("archive", help=argparse.SUPPRESS)
    parser.add_argument("prefix", metavar="PREFIX", help="the folder to install into")
    arguments = parser.parse_args()
    if not arguments.prefix:
        parser.error("PREFIX is empty")
    # Bazel runs programs in a folder of its own.
    prefix = Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), Path(arguments.prefix).expanduser()).resolve()
    try:
        with tarfile.open(arguments.archive) as archive:
            install(archive, prefix)
    except (InstallError, OSError) as error:
        sys.exit(f"Cannot install ascend_fake: {error}")
    print(f"Installed ascend_fake in {prefix}. To use it:\n  source {shlex.quote(str(prefix / 'set_env.sh'))}")


if __name__ == "__main__":
    main()
