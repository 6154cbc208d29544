"""Unwind rules, against programs that run, against readelf, and against frames written by hand."""

import re
from collections import Counter

import pytest

from support.binary_reader import Elf, run
from support.host import need
from support.stepping import stops

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
SIGNAL_FRAME = ("signal", "[rsp+160]", "[rsp+168]", "[rsp+120]", "[rsp+128]")


def places(rule):
    return rule.kind, rule.cfa, rule.pc, rule.fp, rule.extra


def evaluate(place, registers, stop):
    load, base, offset, addend = re.fullmatch(r"(\[?)(\w+)([-+]\d+)?\]?([-+]\d+)?", place).groups()
    value = registers[base] + int(offset or 0)
    return (stop.word(value) if load else value) + int(addend or 0)


@pytest.mark.parametrize(
    "flags",
    [
        "-fuse-ld=bfd",
        "-fuse-ld=gold -no-pie",
        "-fuse-ld=lld",
        "-fuse-ld=mold",
        "-static",
        "-static -g -gz " + " ".join(NO_CFI),
    ],
)
def test_every_instruction_of_a_run_finds_its_true_caller(reader, workload, flags):
    program = workload("binary/calls.c", *flags.split())
    files, known, kinds, wrong = {}, {}, Counter(), []
    for stop in stops(program):
        # Answers are used for all of their range, as the recorder uses them.
        if (stop.path, stop.offset) not in known:
            if stop.path not in files:
                files[stop.path] = reader.open(stop.path)
            rule = reader.rule(files[stop.path], stop.offset)
            known.update({(stop.path, at): rule for at in range(rule.start, rule.end)})
        rule = known[stop.path, stop.offset]
        kinds[rule.kind] += 1
        if rule.kind in ("call", "no info") and stop.caller:
            framed = ("rbp+16", "[cfa-8]", "[cfa-16]", "rbx")
            cfa, *others = places(rule)[1:] if rule.kind == "call" else framed
            try:
                registers = {**stop.registers, "cfa": evaluate(cfa, stop.registers, stop)}
                found = [registers["cfa"], *(evaluate(p, registers, stop) for p in others)]
            except (OSError, OverflowError):
                found = None
            right = found == [stop.caller[name] for name in ("rsp", "rip", "rbp", "rbx")]
        else:
            right = rule.kind == "signal" or (rule.kind == "outermost" and not stop.caller)
        if not right:
            wrong.append(f"{reader.function(stop.path, stop.offset)} {stop.offset:#x} {rule}")
    assert wrong == []
    assert kinds["call"] > 1000
    assert kinds["signal"] == 2


def readelf_rows(elf):
    """Each row of the file's CFI as (offsets, {column: text})."""
    listing = run("readelf", "--debug-dump=frames-interp,no-follow-links", elf.path)
    for block in listing.split("\n\n"):
        title, *lines = block.strip().splitlines() or [""]
        if " FDE " not in title or not lines:
            continue
        rows = [re.sub(r"r\d+ \((\w+)\)", r"\1", line).split() for line in lines[1:]]
        starts = [int(row[0], 16) for row in rows] + [int(title.split("..")[1], 16)]
        for row, start, end in zip(rows, starts, starts[1:], strict=False):
            if start < end:
                offset = elf.offset(start)
                columns = dict(zip(lines[0].split(), row, strict=True))
                yield range(offset, offset + end - start), columns


def test_all_of_libc_agrees_with_readelf_on_rules_and_ranges(reader):
    rows = [
        (span, row)
        for span, row in readelf_rows(Elf(LIBC))
        if row["CFA"] != "exp" and row["ra"] == "c-8" and "rsp" not in row
    ]
    assert len(rows) > 10_000
    rules = reader.rules(LIBC, [span[-1] for span, _ in rows])
    for (span, row), rule in zip(rows, rules, strict=True):
        saved = [
            re.sub(r"^c(.*)", r"[cfa\1]", row.get(name, "u")).replace("u", name)
            for name in ("rbp", "rbx")
        ]
        assert places(rule) == ("call", row["CFA"].removesuffix("+0"), "[cfa-8]", *saved)
        assert range(rule.start, rule.end) == span


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_memory_does_not_grow_with_the_number_of_functions(reader, tmp_path, linker):
    function = ".cfi_startproc; nop; .cfi_endproc\n"
    (tmp_path / "a.s").write_text(f"{function * 50_000}last: {function}")
    run("gcc", "-shared", "-nostdlib", f"-fuse-ld={linker}", "-o", "a", "a.s", cwd=tmp_path)
    reader.rule("[vdso]", 0)
    _, before = reader.call("cost")
    assert reader.rule(tmp_path / "a", Elf(tmp_path / "a")["last"]).cfa == "rsp+8"
    assert reader.call("cost")[1] < before + (1 << 20)


def test_vfork_keeps_its_return_address_in_a_register(reader):
    rule = reader.rule(LIBC, Elf(LIBC)["vfork"] + 6)
    assert (rule.cfa, rule.pc) == ("rsp", "rdi")


def test_longjmp_leads_to_the_stack_that_it_restores(reader):
    elf = Elf(LIBC)
    offset = next(span[0] for span, row in readelf_rows(elf) if row.get("rsp") == "r8")
    assert places(reader.rule(LIBC, offset)) == ("call", "r8", "rdx", "r9", "[rdi]")


def test_frames_written_by_hand(reader, workload):
    elf = Elf(workload("binary/frames.s", "-shared", compiler="gcc"))
    assert reader.rule(elf.path, elf["in_saved_stack"]).cfa == "[rsp+40]+8"
    assert reader.rule(elf.path, elf["in_indexed"]).cfa == "lost"
    rule = reader.rule(elf.path, elf["in_rbx_frame"])
    assert (rule.cfa, rule.extra) == ("rbx+32", "[cfa-32]")
    rule = reader.rule(elf.path, elf["after_epilogue"] + 1)
    assert (rule.start, rule.cfa) == (elf["after_epilogue"], "rbx+32")


def test_code_without_cfi_has_rules_only_where_they_are_certain(reader, workload):
    elf = Elf(workload("binary/frames.s", "-shared", compiler="gcc"))
    code = elf.symbols["without_cfi"]
    rules = reader.rules(elf.path, code)
    assert [rule.cfa if rule.kind == "call" else rule.kind for rule in rules] == [
        "rsp+8",
        *["rsp+16"] * 3,
        *["no info"] * 4,
        "rsp+8",
    ]
    assert all(code.start <= rule.start and rule.end <= code.stop for rule in rules)


@pytest.mark.parametrize("flags", [("-static",), ()])
def test_musl_has_an_entry_point_without_cfi(reader, workload, tmp_path, flags):
    elf = Elf(workload("binary/calls.c", *flags, compiler="musl-gcc"))
    run("strip", "-o", tmp_path / "bare", elf.path)
    assert reader.rule(tmp_path / "bare", elf["_start"] + 21).kind == "outermost"


def test_musl_has_a_signal_trampoline_and_threads_without_cfi(reader, workload, tmp_path):
    elf = Elf(workload("binary/calls.c", "-static", "-Wl,-u,__clone", compiler="musl-gcc"))
    run("strip", "-o", tmp_path / "bare", elf.path)
    assert places(reader.rule(tmp_path / "bare", elf["__restore_rt"] - 1)) == SIGNAL_FRAME
    code = elf.instructions("--disassemble=__clone")
    call = next(offset for offset, text in code.items() if text.startswith("call"))
    assert reader.rule(tmp_path / "bare", call + 2).kind == "outermost"


def test_stripped_go_agrees_with_the_cfi_that_it_lost(reader, go_program):
    whole, stripped = go_program()
    elf = Elf(whole)
    rows = list(readelf_rows(elf))
    rules = reader.rules(stripped, [span[0] for span, _ in rows])
    pairs = [
        (r.cfa, row["CFA"]) for r, (_, row) in zip(rules, rows, strict=True) if r.kind == "call"
    ]
    assert len(pairs) > 0.98 * len(rows) > 1000
    # Functions that switch stacks go by their frame pointer, which their CFI knows nothing of.
    assert sum(ours == "rbp+16" for ours, _ in pairs) < 100
    assert [pair for pair in pairs if pair[0] not in (pair[1], "rbp+16")] == []

    def rule_at(name, distance=0):
        symbol = next(s for s in elf.symbols if re.fullmatch(rf"runtime\.{name}(\.abi0)?", s))
        return reader.rule(stripped, elf[symbol] + distance)

    for name in ("goexit", "mstart", "rt0_go", "mcall", "morestack"):
        assert rule_at(name).kind == "outermost"
    assert rule_at("sigtramp").kind == "call"
    assert rule_at("asyncPreempt").kind == "signal"
    assert places(rule_at("sigreturn.*", -1)) == places(rule_at("sigreturn.*", 7)) == SIGNAL_FRAME


def test_a_32_bit_file_has_names_and_no_rules(reader, tmp_path):
    (tmp_path / "a.c").write_text("int _start(int a) { return a * 3; }")
    run("gcc", "-m32", "-nostdlib", "-static", "-o", tmp_path / "a", tmp_path / "a.c")
    start = Elf(tmp_path / "a")["_start"]
    assert reader.rule(tmp_path / "a", start).kind == "no info"
    names = reader.names(tmp_path / "a", [start])
    assert (names.arch, names.functions) == ("x86", ["_start"])


def test_one_call_answers_about_many_files_in_any_order(reader, workload):
    program = Elf(workload("binary/calls.c"))
    libc, own, text = reader.open(LIBC), reader.open(program.path), reader.open(need("ldd"))
    queries = [(own, program["_start"] + 8), (libc, Elf(LIBC)["read"]), (text, 5), (own, 1 << 31)]
    rules = reader.mixed_rules(queries * 2)
    assert [rule.kind for rule in rules] == ["outermost", "call", "no info", "no info"] * 2
    assert reader.mixed_rules([]) == []
