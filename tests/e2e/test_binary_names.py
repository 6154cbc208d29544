"""Names of functions, from every kind of table and debug file."""

import re
import shutil

import pytest

from support.binary_reader import Elf, run
from support.workloads import SOURCES

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
FUNCTIONS = ["main", "hidden", "exported", "realigned"]
LINKERS = ["bfd", "gold", "lld", "mold"]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1]


def put(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


@pytest.mark.parametrize(
    "flags",
    [
        *(f"-fuse-ld={linker} {kind}" for linker in LINKERS for kind in ("-pie", "-no-pie")),
        "-static",
        "-static-pie",
        "-Wl,-z,noseparate-code",
        "-no-pie -Wl,--section-start=.text=0x7654000",
        "-fuse-ld=lld -Wl,-z,max-page-size=0x200000,--no-rosegment",
    ],
)
def test_any_linker_and_layout(reader, workload, flags):
    elf = Elf(workload("binary/calls.c", "-Wl,--build-id", *flags.split()))
    found = reader.names(elf.path, [elf.symbols[name][-1] for name in FUNCTIONS])
    assert found.functions == FUNCTIONS
    assert (found.build_id, found.arch, found.problem) == (build_id(elf.path), "x86_64", None)
    for function, name in zip(FUNCTIONS, found.names, strict=True):
        start, size = elf.address(elf[function]) - elf.base, len(elf.symbols[function])
        assert name[:4] == (start + size - 1, start, size, True)


@pytest.mark.parametrize(
    "flags",
    [
        *(f"-fuse-ld={linker}" for linker in LINKERS),
        "-fcf-protection -Wl,-z,ibtplt",
        "-fuse-ld=lld -Wl,-z,now",
        "-static",
    ],
)
def test_plt_stubs(reader, workload, flags):
    elf = Elf(workload("binary/calls.c", *flags.split()))
    code = elf.instructions("--disassemble=realigned").values()
    calls = [elf.offset(int(text.split()[1], 16)) for text in code if text.startswith("call")]
    found = reader.names(elf.path, calls).functions
    assert "strlen@plt" in found
    assert "strtol@plt" in found or flags == "-static"


@pytest.mark.parametrize("flags", ["-rdynamic", "-static", "-rdynamic -fuse-ld=mold"])
def test_stripped_code_is_named_by_its_start_and_not_by_a_neighbour(
    reader, workload, tmp_path, flags
):
    elf = Elf(workload("binary/calls.c", *flags.split()))
    run("strip", "-o", tmp_path / "bare", elf.path)
    found = reader.names(tmp_path / "bare", elf.symbols["hidden"])
    assert set(found.functions) == {f"bare+{elf.address(elf['hidden']) - elf.base:#x}"}
    assert {(n.named, n.symbol_size) for n in found.names} == {(False, len(elf.symbols["hidden"]))}
    if "-rdynamic" in flags:
        assert reader.function(tmp_path / "bare", elf["exported"] + 1) == "exported"


def test_a_symbol_without_a_size_ends_with_its_function(reader, workload):
    elf = Elf(workload("binary/frames.s", "-shared", compiler="gcc"))
    start = elf["without_size"]
    assert reader.names(elf.path, range(start, start + 5)).functions == [
        *["without_size"] * 2,
        *[f"frames+{elf.address(start + 2):#x}"] * 3,
    ]


@pytest.mark.parametrize("with_debug_file", [True, False])
def test_the_alias_that_a_programmer_writes(reader, tmp_path, with_debug_file):
    wanted = ["read", "write", "malloc", "free", "open", "lseek", "puts", "pthread_mutex_lock"]
    path = LIBC if with_debug_file else tmp_path / "libc"
    if not with_debug_file:
        other = bytes.fromhex(build_id(LIBC))
        with open(LIBC, "rb") as libc:
            path.write_bytes(libc.read().replace(other, other[::-1]))
    elf = Elf(LIBC)
    assert reader.names(path, [elf[name] + 1 for name in wanted]).functions == wanted


def test_the_vdso(reader):
    found = reader.names("[vdso]", range(0, 0x2000, 4))
    assert "__vdso_clock_gettime" in found.functions
    assert all("vdso" in function for function in found.functions)
    start = next(n for n in found.names if n.frames[0].function == "__vdso_clock_gettime")
    assert reader.rule("[vdso]", start.symbol_address).cfa == "rsp+8"


def all_functions(reader, path):
    return reader.names(path, [span.start for span in Elf(path).symbols.values()]).functions


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp(reader, workload, compiler):
    found = all_functions(reader, workload("binary/names.cc", compiler=compiler))
    assert {"shop::Basket<long>::label", "(anonymous namespace)::weigh"} <= set(found)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ([], "names::shop::Basket::weigh"),
        (["-Csymbol-mangling-version=v0"], "<names::shop::Basket>::weigh"),
    ],
)
def test_rust(reader, tmp_path, flags, name):
    run("rustc", *flags, "-o", tmp_path / "names", SOURCES / "binary/names.rs")
    found = all_functions(reader, tmp_path / "names")
    assert name in found
    assert [f for f in found if re.search(r"^_R|^_ZN|[0-9a-f]{16}|\.llvm|\$LT", f)] == []


def test_odd_symbols(reader, tmp_path):
    doubling = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    symbols = [b"work.isra.0.cold", b"_Z4worki.llvm.123", b"a.b", b"bad\xff", b"x" * 9000]
    symbols += [b"_Z2000" + b"y" * 2000 + b"v", f"_ZN1AI1BIiE{doubling}E1fEv".encode()]
    source = b"".join(b'"%s": nop\n' % symbol for symbol in [b"first", *symbols])
    (tmp_path / "a.s").write_bytes(source)
    run("gcc", "-shared", "-nostdlib", "-o", tmp_path / "a", tmp_path / "a.s")
    start = int(re.search(r"\.text +\w+ +\w+ (\w+)", run("readelf", "-SW", tmp_path / "a"))[1], 16)
    *found, huge = reader.names(tmp_path / "a", range(start + 1, start + 8)).functions
    assert found == ["work", "work", "a.b", "bad\ufffd", "x" * 4093 + "...", "y" * 2000]
    assert (huge[:9], len(huge)) == ("A<B<int>,", 4096)


@pytest.mark.parametrize(
    ("flags", "link"),
    [
        ((), ""),
        (("-buildmode=pie",), ""),
        ((), "-linkmode=external"),
        (("-buildmode=pie",), "-linkmode=external -extldflags=-fuse-ld=lld"),
    ],
)
def test_stripped_go(reader, go_program, flags, link):
    whole, stripped = go_program(*flags, link=link)
    elf = Elf(whole)
    offsets = [elf["main.spin"], elf.symbols["main.spin"][-1], elf["runtime.goexit.abi0"]]
    for path in (whole, stripped):
        assert reader.names(path, offsets).functions == ["main.spin", "main.spin", "runtime.goexit"]


class Split:
    """A program in a root of its own as /opt/app, and the debug file that it links to."""

    def __init__(self, program, folder):
        self.root, self.debug = folder / "root", folder / "app.debug"
        self.offset = Elf(program)["hidden"]
        (self.root / "opt").mkdir(parents=True)
        run("objcopy", "--only-keep-debug", program, self.debug)
        run("objcopy", "-S", f"--add-gnu-debuglink={self.debug}", program, self.root / "opt/app")

    def function(self, reader):
        return reader.function(reader.open("/opt/app", self.root), self.offset)


@pytest.mark.parametrize(
    ("style", "place"),
    [
        ("sha1", "root/usr/lib/debug/.build-id/{id}.debug"),
        ("sha1", "root/usr/lib/debug/opt/app.debug"),
        ("sha1", "root/opt/.debug/app.debug"),
        ("none", "root/opt/app.debug"),
        ("sha1", "given/.build-id/{id}.debug"),
        ("sha1", "given/app"),
        ("none", "given/app.debug"),
    ],
)
def test_a_debug_file_counts_only_if_it_is_of_the_same_build(
    new_reader, workload, tmp_path, style, place
):
    program = workload("binary/calls.c", f"-Wl,--build-id={style}")
    split = Split(program, tmp_path)
    identity = build_id(program) if style != "none" else ""
    target = tmp_path / place.format(id=f"{identity[:2]}/{identity[2:]}")
    reader = new_reader(debug_dirs=[tmp_path / "given"])
    put(
        workload("binary/calls.c", f"-Wl,--build-id={style}", "-Dhidden=impostor", "-z", "now"),
        target,
    )
    assert split.function(reader) == f"app+{split.offset:#x}"
    put(split.debug, target)
    assert split.function(reader) == "hidden"


def test_links_resolve_inside_the_root(reader, workload, tmp_path):
    split = Split(workload("binary/calls.c"), tmp_path)
    (split.root / "opt/app.debug").symlink_to(split.debug)
    (split.root / "opt/.debug").symlink_to("../..")
    assert split.function(reader) == f"app+{split.offset:#x}"
    put(split.debug, split.root / split.debug.relative_to("/"))
    assert split.function(reader) == "hidden"


def test_the_hosts_debug_file_serves_another_root(reader, tmp_path):
    put(LIBC, tmp_path / "libc")
    start = Elf(LIBC)["malloc"]
    found = reader.names(reader.open("/libc", tmp_path), range(start - 0x4000, start, 64))
    assert "_int_malloc" in found.functions


def test_symbols_packed_in_gnu_debugdata(reader, workload, tmp_path):
    elf = Elf(workload("binary/calls.c", "-rdynamic"))
    mini = tmp_path / "mini"
    run("objcopy", "--only-keep-debug", elf.path, mini)
    run("objcopy", "-S", "--keep-symbol=hidden", mini)
    run("xz", mini)
    run("objcopy", "-S", f"--add-section=.gnu_debugdata={mini}.xz", elf.path, tmp_path / "app")
    offsets = [elf["hidden"], elf["exported"]]
    assert reader.names(tmp_path / "app", offsets).functions == ["hidden", "exported"]


def test_one_path_can_name_two_files_even_deleted_ones(reader, workload, tmp_path):
    files = {}
    for name in ("first", "second"):
        elf = Elf(workload("binary/calls.c", f"-Dhidden={name}"))
        put(elf.path, tmp_path / "app")
        files[name] = reader.open(tmp_path / "app"), elf[name]
        (tmp_path / "app").unlink()
    assert [reader.function(*place) for place in files.values()] == list(files)


def test_memory_does_not_grow_with_the_symbol_table(reader, tmp_path):
    count, stem = 200_000, "long_name" * 12
    (tmp_path / "a.s").write_text("".join(f"{stem}{i}: ret\n" for i in range(count)))
    run("gcc", "-shared", "-nostdlib", "-o", tmp_path / "a", tmp_path / "a.s")
    start = int(re.search(r"\.text +\w+ +\w+ (\w+)", run("readelf", "-SW", tmp_path / "a"))[1], 16)
    reader.names("[vdso]", [0])
    _, before = reader.call("cost")
    picks = range(0, count, 1000)
    found = reader.names(tmp_path / "a", [start + i for i in picks])
    assert found.functions == [f"{stem}{i}" for i in picks]
    cpu, peak = reader.call("cost")
    assert cpu > 0
    assert 0 < before <= peak < before + (1 << 20)
