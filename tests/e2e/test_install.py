"""What `make install` and `make deb` give."""

import os
import re
import subprocess

import pytest

from support.host import BUILD, ROOT, need
from support.profile_json import load


def output(*command, **options):
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, **options)


def make(*arguments):
    # The program is built already, perhaps with other flags, and other tests are running it.
    environment = {key: value for key, value in os.environ.items() if "MAKE" not in key}
    output("make", "-C", ROOT, f"BUILD={BUILD}", "-o", BUILD / "cprof", *arguments, env=environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def test_a_program_builds_with_the_header_and_is_profiled(cprof, prefix, tmp_path):
    pkg_config = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/share/pkgconfig"}
    flags = output("pkg-config", "--cflags", "cprof", env=pkg_config).split()
    output("gcc", *flags, ROOT / "tests/workloads/probes/labels.c", cwd=tmp_path)

    output(prefix / "bin/cprof", "-o", "p.json", "--", "./a.out", "nested", cwd=tmp_path)

    assert load(tmp_path / "p.json").total(lambda sample: "outer" in sample.stack) > 50
    assert f"={prefix}/bin/cprof" in (prefix / "lib/systemd/system/cprof.service").read_text()


def test_the_manual_page_has_every_option_and_no_fault(cprof, prefix):
    page = output(need("man"), "--warnings", "-l", prefix / "share/man/man1/cprof.1")

    for command in ("record", "report", "export", "ctl"):
        options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", cprof.run(command, "--help").stdout, re.M)
        assert options and all(option in page for option in options)
    assert "troff:" not in page


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("re", "record report"), ("--freq", "--frequency"), ("export --measure l", "live")],
)
def test_bash_completes(prefix, typed, expected):
    words = ["cprof", *typed.split()]
    script = f""". {prefix}/share/bash-completion/completions/cprof
        COMP_WORDS=({" ".join(words)}) COMP_CWORD={len(words) - 1}
        _cprof cprof {words[-1]} {words[-2]}; echo "${{COMPREPLY[*]}}" """

    assert output("bash", "-c", script) == f"{expected}\n"


def test_zsh_is_given_the_commands_options(prefix):
    script = f"""_arguments() {{ print -rl -- "$@" }}; words=(cprof export -) CURRENT=3
        . {prefix}/share/zsh/site-functions/_cprof"""

    specs = output(need("zsh"), "-fc", script)

    assert re.search(r"^\*--measure\[.*\]:value:\(cpu wall alloc live\)$", specs, re.M)
    assert "--frequency" not in specs


def test_the_package_holds_a_program_that_runs_and_names_what_it_needs(tmp_path):
    make("-s", "install", "PREFIX=/usr", f"DESTDIR={tmp_path}/deb/debian/cprof")
    output(ROOT / "packaging/pack-deb", tmp_path / "deb", "1.0")

    (package,) = tmp_path.glob("cprof_1.0_*.deb")
    assert "libbpf1" in output("dpkg-deb", "-f", package, "Depends")
    output("dpkg-deb", "-x", package, tmp_path / "root")
    assert output(tmp_path / "root/usr/bin/cprof", "--version").startswith("cprof ")
    assert (tmp_path / "root/etc/default/cprof").stat().st_mode & 0o777 == 0o600
