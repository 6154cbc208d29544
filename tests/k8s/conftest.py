"""One cluster for all tests, with images built here."""

from pathlib import Path

import pytest
from cluster import BED, FOLDER, PAUSE_IMAGE, Cluster, recent_logs, run
from image import copy_program, write_archive

from support.host import BUILD, ROOT
from support.workloads import DEFAULT_FLAGS


def image_of(source, name):
    """Each has its program at the same path, which the node itself lacks."""
    tree = FOLDER / source.stem
    run("gcc", *DEFAULT_FLAGS, source, "-o", FOLDER / "program")
    copy_program(FOLDER / "program", tree, Path("/app"))
    write_archive(tree, tree.with_suffix(".tar"), name, {"Entrypoint": ["/app"]})
    return tree.with_suffix(".tar")


@pytest.fixture(scope="session", autouse=True)
def cluster():
    if not BED:
        pytest.exit("these tests take over their host; run them with `make test-k8s`")
    with Cluster() as cluster:
        cluster.prepare_host()
        images = [BUILD / "cprof-image.tar", image_of(ROOT / "tests/k8s/sink.c", PAUSE_IMAGE)]
        for name in ("split", "brief"):
            images.append(image_of(ROOT / f"tests/workloads/{name}.c", f"localhost/{name}:test"))
        cluster.bring_up(images)
        yield cluster


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        report.sections.append(("The cluster's logs", recent_logs()))
