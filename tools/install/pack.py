"""Writes the toolkit archive from the plan that toolkit.bzl makes. The same inputs give the same bytes."""

import gzip
import io
import json
import platform
import posixpath
import sys
import tarfile
from pathlib import Path
from typing import Any

from install import RECORD

TOP = "ascend_fake"

# CANN spreads the acl* functions over these too. Ours are all in one library.
ACL_LIBRARY_NAMES = ["acl_tdt_channel", "acl_tdt_queue", "ascend_dump", "msprofiler", "profapi"]


def links(arch: str) -> dict[str, str]:
    """The other places where build scripts look for a toolkit's parts, and what each leads to."""
    return {
        "bin/setenv.bash": "set_env.sh",
        **{f"lib64/lib{name}.so": "lib64/libascendcl.so" for name in ACL_LIBRARY_NAMES},
        "runtime/include": "include",
        "runtime/lib64": "lib64",
        f"{arch}-linux/devlib/linux/{arch}": "lib64",
        f"{arch}-linux/include": "include",
        f"{arch}-linux/lib64": "lib64",
        f"{arch}-linux/pkg_inc": "pkg_inc",
    }


def template_values(plan: dict[str, Any]) -> dict[str, str]:
    faker_dirs = [folder for folder in plan["include_dirs"] if folder.startswith("fakers/")]
    runtime_dirs = [folder for folder in plan["include_dirs"] if folder not in faker_dirs]
    return {
        "@VERSION@": plan["version"],
        "@INCLUDE_DIRS@": " ".join(runtime_dirs),
        "@INCLUDE_FLAGS@": " ".join(f"-I${{prefix}}/{folder}" for folder in runtime_dirs),
        "@FAKER_INCLUDE_DIRS@": " ".join(faker_dirs),
        # Searched last, so CANN's own headers come first. pkgconf loses the spaces in a path after -idirafter.
        "@FAKER_INCLUDE_FLAGS@": " ".join(f"--include-directory-after=${{prefix}}/{folder}" for folder in faker_dirs),
    }


def contents(plan: dict[str, Any]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    values = template_values(plan)
    for path, source in plan["files"]:
        data = Path(source).read_bytes()
        if path.endswith(".in"):
            for name, value in values.items():
                data = data.replace(name.encode(), value.encode())
        if files.setdefault(path.removesuffix(".in"), data) != data:
            sys.exit(f"Two different files would be installed as {path}. The second is {source}.")
    return files


def pack(plan: dict[str, Any], archive: tarfile.TarFile) -> None:
    files = contents(plan)
    symlinks = links(platform.machine())
    files[str(RECORD)] = "".join(f"{path}\n" for path in sorted([*files, *symlinks, str(RECORD)])).encode()
    for path, data in sorted(files.items()):
        entry = tarfile.TarInfo(f"{TOP}/{path}")
        entry.size = len(data)
        entry.mode = 0o755 if path.endswith(".so") else 0o644
        archive.addfile(entry, io.BytesIO(data))
    for path, target in symlinks.items():
        entry = tarfile.TarInfo(f"{TOP}/{path}")
        entry.type = tarfile.SYMTYPE
        entry.linkname = posixpath.relpath(target, posixpath.dirname(path))
        archive.addfile(entry)


def main(plan_path: str, archive_path: str) -> None:
    with gzip.GzipFile(archive_path, "wb", compresslevel=6, mtime=0) as stream:
        archive = tarfile.TarFile(fileobj=stream, mode="w")
        pack(json.loads(Path(plan_path).read_bytes()), archive)
        archive.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
