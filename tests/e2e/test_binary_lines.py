"""Files, lines and inline frames, against the source and against LLVM's addr2line."""

import json
import os
import shutil

import pytest

from support.binary_reader import Elf, run
from support.workloads import SOURCES

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
CALLS = SOURCES / "binary/calls.c"


@pytest.fixture
def reader(new_reader):
    return new_reader(lines=True)


def line_with(path, text):
    return next(i for i, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def assert_knows_the_inlined_calls(reader, file, elf):
    found = reader.names(file, elf.symbols["exported"])
    wanted = [
        (name, str(CALLS), line_with(CALLS, f"line: {name}"), line_with(CALLS, f"void {name}("))
        for name in ("exported", "middle", "innermost")
    ]
    assert wanted in [name.frames for name in found.names]


def assert_agrees_with_addr2line(reader, elf, offsets):
    addresses = "\n".join(hex(elf.address(offset)) for offset in offsets)
    answers = run("llvm-symbolizer", "--output-style=JSON", "-e", elf.path, input=addresses)
    compared = 0
    for name, answer in zip(
        reader.names(elf.path, offsets).names, answers.splitlines(), strict=True
    ):
        theirs = [
            (os.path.basename(f["FileName"]), f["Line"]) for f in json.loads(answer)["Symbol"]
        ]
        if theirs[0][1]:
            ours = [(os.path.basename(frame.file or ""), frame.line) for frame in name.frames]
            assert ours == theirs[::-1], hex(name.address)
            compared += 1
    assert compared > len(offsets) / 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    ["-gdwarf-4", "-gdwarf-5 -gz", "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5 -gsplit-dwarf"],
)
def test_kinds_of_dwarf(reader, tmp_path, compiler, flags):
    run(compiler, "-O2", *flags.split(), "-c", CALLS, cwd=tmp_path)
    run(compiler, *flags.split(), "-o", "calls", "calls.o", cwd=tmp_path)
    elf = Elf(tmp_path / "calls")
    assert_knows_the_inlined_calls(reader, elf.path, elf)


def test_link_time_optimisation(reader, workload):
    elf = Elf(workload("binary/calls.c", "-g", "-flto", "-rdynamic"))
    assert_knows_the_inlined_calls(reader, elf.path, elf)


def test_dwarf_that_dwz_moved_to_a_shared_file_in_a_container(reader, workload, tmp_path):
    elf = Elf(workload("binary/calls.c", "-g"))
    for name in ("one", "two"):
        shutil.copy(elf.path, tmp_path / name)
    shared = "usr/lib/debug/.dwz/shared.debug"
    (tmp_path / shared).parent.mkdir(parents=True)
    run("dwz", "-m", shared, "-M", f"/{shared}", "one", "two", cwd=tmp_path)
    assert_knows_the_inlined_calls(reader, reader.open("/one", tmp_path), elf)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_agrees_with_addr2line(reader, workload, compiler):
    elf = Elf(workload("binary/names.cc", "-g", compiler=compiler))
    code = next(span for name, span in elf.symbols.items() if "label" in name and len(span) > 99)
    assert_agrees_with_addr2line(reader, elf, code)
    inlined = {f.function for name in reader.names(elf.path, code).names for f in name.frames}
    assert "std::__cxx11::to_string" in inlined


def test_libc_agrees_with_addr2line(reader):
    elf = Elf(LIBC)
    assert_agrees_with_addr2line(reader, elf, range(elf["qsort"], elf["epoll_wait"], 211))


def test_go_has_lines_even_when_stripped(reader, go_program):
    source = SOURCES / "binary/spin.go"
    whole, stripped = go_program()
    for path in (whole, stripped):
        found = reader.names(path, Elf(whole).symbols["main.spin"])
        wanted = ("main.spin", str(source), line_with(source, "line: spin"))
        assert wanted in [name.frames[0][:3] for name in found.names]


def test_no_lines_unless_asked(new_reader, workload):
    elf = Elf(workload("binary/calls.c", "-g"))
    found = new_reader().names(elf.path, elf.symbols["exported"])
    assert {tuple(name.frames) for name in found.names} == {(("exported", None, 0, 0),)}
