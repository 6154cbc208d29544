"""Checks that includes run one way, as includes.txt lays down."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

RULES = Path(__file__).with_name("includes.txt")
ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def read_rules() -> dict[str, set[str]]:
    rules: dict[str, set[str]] = {}
    for line in RULES.read_text().splitlines():
        if line and not line.startswith("#"):
            folder, _, allowed = line.partition(":")
            rules[folder] = {folder, *allowed.split()}
            if folder not in ("bpf", "include"):
                rules[folder].add("base")
    return rules


def folder_of_header(header: str) -> str | None:
    """None for a header that is not named from the top of its folder."""
    if header.endswith(".skel.h"):
        return "bpf"
    if ".." in header:
        return None
    if (ROOT / "include" / header).exists():
        return "include"
    return header.split("/")[0] if "/" in header else None


def faults(source: Path, rules: dict[str, set[str]]) -> Iterator[str]:
    path = source.relative_to(ROOT)
    folder = path.parts[1] if path.parts[0] == "userspace" else path.parts[0]
    if folder not in rules:
        yield f"{path}: {folder} has no row in {RULES.name}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            used = folder_of_header(match[1])
            if used is None:
                yield f'{path}:{number}: write "{match[1]}" as "FOLDER/FILE"'
            elif used not in rules[folder]:
                yield f"{path}:{number}: {folder} may not include from {used}"


def main() -> int:
    rules = read_rules()
    found = [
        fault
        for top in ("bpf", "include", "userspace")
        for source in sorted((ROOT / top).rglob("*.[ch]"))
        for fault in faults(source, rules)
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
