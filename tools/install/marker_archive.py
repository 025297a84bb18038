"""Writes a static library whose index lists one symbol for each member: the member's file name without `.o`.

`ar` can index only every symbol or none. dual_abi.bzl says why that will not do.
"""

import struct
import sys
from pathlib import Path

MAGIC = b"!<arch>\n"


def member(name: str, data: bytes) -> bytes:
    header = f"{name:<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n"
    return header.encode() + data + b"\n" * (len(data) % 2)


def index(symbols: list[str], offsets: list[int]) -> bytes:
    names = "".join(symbol + "\0" for symbol in symbols).encode()
    return member("/", struct.pack(f">{1 + len(offsets)}I", len(offsets), *offsets) + names)


def archive(objects: list[Path]) -> bytes:
    symbols = [path.stem for path in objects]
    # A member's name has room for only 15 characters.
    members = [member(path.name.removeprefix("ascend_fake_") + "/", path.read_bytes()) for path in objects]
    start = len(MAGIC) + len(index(symbols, [0] * len(symbols)))
    offsets = [start + sum(map(len, members[:position])) for position in range(len(members))]
    return MAGIC + index(symbols, offsets) + b"".join(members)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(archive([Path(argument) for argument in sys.argv[2:]]))
