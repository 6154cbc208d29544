"""Labels and tags from cprof.h."""

import subprocess

import pytest

from support.host import ROOT, need
from support.sampling import EVERY_STACK
from support.workloads import FRAME_POINTERS

LABELS = "probes/labels.c"
WHOLE_CHAIN = ("nested", "outer", "plain", "middle", "inner", "query SELECT 1", "spin")
STRICT = ("-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror")


@pytest.mark.parametrize(
    ("compiler", "flags", "options"),
    [
        pytest.param("gcc", (), (), marks=pytest.mark.vm),
        ("gcc", ("-O0", "-no-pie"), ()),
        ("gcc", ("-flto", "-Wl,--gc-sections", "-fuse-ld=gold"), ()),
        ("gcc", FRAME_POINTERS, ("--unwind", "fp")),
        ("clang", ("-fuse-ld=lld",), ()),
        ("g++", ("-fuse-ld=mold",), ()),
        ("musl-gcc", ("-static", "-w"), ()),
    ],
)
def test_labels_stand_among_native_frames(cprof, workload, compiler, flags, options):
    program = workload(LABELS, *flags, compiler=compiler)

    stacks = cprof.record(*options, "--", program, "nested").through("spin")

    assert stacks.through("middle").share(lambda s: s.has(*WHOLE_CHAIN)) >= EVERY_STACK
    rest = stacks.where(lambda s: "inner" not in s.frames)
    assert rest.share(lambda s: s.has("nested", "outer", "spin")) >= EVERY_STACK


@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c11 -O2",
        "clang -std=c11 -O0",
        "gcc -std=c11 -DCPROF_DISABLE",
        "g++ -std=c++11 -xc++ -O2 -Wold-style-cast -Wzero-as-null-pointer-constant",
        "clang++ -std=c++20 -xc++ -O2 -DCPROF_DISABLE",
    ],
)
def test_the_header_is_clean_in_several_files_of_one_program(command, tmp_path):
    compiler, *flags = command.split()
    use = 'CPROF_LABEL("a"); CPROF_SPAN("b"); CPROF_TASK("c", 0); CPROF_COUNTER_ADD("d", n);'
    use += 'CPROF_MARK("e", CPROF_INT("n", n), CPROF_REAL("r", 1.5)); cprof_set_thread_name("f");'
    for name, head in (("one", "int one(int n)"), ("two", "int main(int n, char **v)")):
        body = f"{'(void)v;' * (name == 'two')} {use} return cprof_is_active();"
        (tmp_path / f"{name}.c").write_text(f'#include "cprof.h"\n{head} {{ {body} }}\n')
    build = [need(compiler), *flags, *STRICT, f"-I{ROOT}/include", "one.c", "two.c"]
    subprocess.run(build, cwd=tmp_path, check=True)

    subprocess.run(tmp_path / "a.out", check=True)
    notes = subprocess.check_output(["readelf", "-n", tmp_path / "a.out"], text=True)
    assert notes.count("records_v1") == (0 if "DISABLE" in command else 1)


def test_categories_colour_what_a_label_calls_and_inner_tags_win(record, workload):
    profile = record("--", workload(LABELS), "nested")

    leaves = {s.frames[-1].category for s in profile.samples if s.stack[-3:] == WHOLE_CHAIN[-3:]}
    assert leaves == {"Database"}
    tags = {marker.fields.get("") for marker in profile.markers if marker.name == "Tags"}
    assert tags == {"tenant=acme", "tenant=nobody"}


def test_overflow_longjmp_and_stray_ends_harm_nothing(cprof, workload):
    stacks = cprof.record("--", workload(LABELS), "abuse").through("spin")

    assert stacks.share(lambda s: s.has("abuse", "kept")) == 1
    assert stacks.through("deep").share(lambda s: "[more labels]" in s.frames) == 1
    assert stacks.through("middle").share(lambda s: s.has("kept", "middle", "inner")) == 1


def test_odd_text_and_long_names_arrive_as_text(record, workload):
    samples = [s for s in record("--", workload(LABELS), "texts").samples if "spin" in s.stack]

    labels = {name for sample in samples for name in sample.stack if name.startswith("text ")}
    assert labels == {"text " + "x" * 253, "text short", 'text "\\\n\ufffd</script>'}
    assert {(s.process, s.thread) for s in samples} == {
        ("a process with a very long name", '"quoted" \ufffd and far longer than fifteen bytes')
    }


@pytest.mark.vm
def test_a_label_from_before_cprof_shows_on_a_thread_that_was_blocked(cprof, workload, spawn):
    target = spawn(workload(LABELS), "early", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    target.stdout.readline()
    run = cprof.start("-p", target.pid)

    target.communicate("\n")
    run.wait()

    assert (
        cprof.stacks().through("spin").share(lambda s: s.has("opened early", "spin")) >= EVERY_STACK
    )


def test_a_child_keeps_its_parents_labels(cprof, workload):
    stacks = cprof.record("--", workload(LABELS), "forked").through("spin")

    assert stacks.share(lambda s: s.has("forked", "before fork", "spin")) == 1


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_labels_of_a_library_loaded_later_merge_with_the_programs(record, workload, compiler):
    library = workload("probes/library.c", "-shared", "-fPIC", compiler=compiler)

    profile = record("--", workload(LABELS, compiler=compiler), "loaded", library)

    last = [sample for sample in profile.samples if sample.stack[-1] == "spin"][-1]
    chain = ("loaded", "outer", "in_library", "library", "inner", "query SELECT 1", "spin")
    assert last.stack[-len(chain) :] == chain
    assert 0 < sum(marker.name == "in library" for marker in profile.markers) <= 20


def test_a_program_pauses_its_own_recording(record, workload):
    profile = record("--", workload(LABELS), "paused")

    assert profile.total(lambda s: "unrecorded" in s.stack) == 0
    assert {s.frames[-1].category for s in profile.samples if s.stack[-1] == "spin"} == {"Idle"}
    assert [marker.name for marker in profile.markers] == ["Recording paused", "Recording resumed"]
