"""Packs programs and the libraries that they load into a container image, with no container engine.

usage: image.py CPROF --tree FOLDER            the image's files, for the Containerfile
       image.py CPROF --archive FILE [NAME]    an OCI archive, which docker load reads too
"""

import gzip
import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
MEDIA = "application/vnd.oci.image"


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def linked_libraries(program: Path) -> set[Path]:
    listing = output("ldd", program)
    if "not found" in listing:
        sys.exit(f"{program} lacks a library:\n{listing}")
    return set(map(Path, re.findall(r"(/\S+) \(0x", listing)))


def loaded_libraries(neighbour: Path) -> set[Path]:
    """Those that cprof loads on first use, which ldd cannot see."""
    sources = "".join(path.read_text() for path in ROOT.glob("userspace/**/*.c"))
    names = re.findall(r'DEFINE_LIBRARY\(\w+, "([^"]+)"', sources)
    return {neighbour.with_name(name) for name in names}


def copy(source: Path, tree: Path, place: Path | None = None) -> None:
    target = tree / (place or source).relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def copy_program(program: Path, tree: Path, place: Path) -> None:
    copy(program, tree, place)
    for library in linked_libraries(program):
        copy(library, tree)


def credit_packages(files: set[Path], tree: Path) -> None:
    """Each library's licence, and its package's version where scanners look for that."""
    patterns = [f"*/{file.parent.name}/{file.name}" for file in files]
    found = subprocess.run(["dpkg-query", "-S", *patterns], text=True, capture_output=True).stdout
    status = tree / "var/lib/dpkg/status.d"
    status.mkdir(parents=True)
    for package in set(re.findall(r"^([^\s,]+): /", found, re.MULTILINE)):
        name = package.partition(":")[0]
        (status / name).write_text(output("dpkg-query", "-s", package))
        for licence in Path("/usr/share/doc", name).glob("copyright"):
            copy(licence, tree)


def fill_tree(cprof: Path, tree: Path) -> None:
    libraries = linked_libraries(cprof)
    for library in loaded_libraries(next(path for path in libraries if path.name == "libc.so.6")):
        libraries |= {library, *linked_libraries(library)}
    for file in (*libraries, CERTIFICATES):
        copy(file, tree)
    copy(cprof, tree, Path("/usr/bin/cprof"))
    subprocess.run(["strip", "--strip-debug", tree / "usr/bin/cprof"], check=True)
    copy(ROOT / "LICENSE", tree, Path("/usr/share/doc/cprof/copyright"))
    copy(Path("/etc/os-release"), tree)
    credit_packages(libraries, tree)


def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The same files give the same image, whoever builds it and when."""
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def write_archive(tree: Path, archive: Path, name: str, settings: Mapping[str, object]) -> None:
    files: dict[str, bytes] = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def add_blob(kind: str, data: bytes) -> dict[str, object]:
        files[f"blobs/{digest(data).replace(':', '/')}"] = data
        return {"mediaType": f"{MEDIA}.{kind}", "digest": digest(data), "size": len(data)}

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for entry in sorted(tree.iterdir()):
            tar.add(entry, entry.name, filter=plain)
    system = {"architecture": ARCHITECTURES[platform.machine()], "os": "linux"}
    rootfs = {"type": "layers", "diff_ids": [digest(buffer.getvalue())]}
    layer = add_blob("layer.v1.tar+gzip", gzip.compress(buffer.getvalue(), 6, mtime=0))
    config = add_blob(
        "config.v1+json", json.dumps({**system, "config": settings, "rootfs": rootfs}).encode()
    )
    _, layer_file, config_file = files
    contents = {
        "schemaVersion": 2,
        "mediaType": f"{MEDIA}.manifest.v1+json",
        "config": config,
        "layers": [layer],
    }
    manifest = add_blob("manifest.v1+json", json.dumps(contents).encode())
    names = {"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name}
    details: dict[str, object] = {"platform": system, "annotations": names}
    index = {
        "schemaVersion": 2,
        "manifests": [manifest | details],
    }
    files["index.json"] = json.dumps(index).encode()
    for_docker = [{"Config": config_file, "RepoTags": [name], "Layers": [layer_file]}]
    files["manifest.json"] = json.dumps(for_docker).encode()
    with tarfile.open(archive, "w") as tar:
        for path, data in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


def main(arguments: Sequence[str]) -> None:
    match arguments:
        case [cprof, "--tree", folder]:
            fill_tree(Path(cprof), Path(folder))
        case [cprof, "--archive", archive, *names] if len(names) <= 1:
            version = output(Path(cprof).resolve(), "--version").split()[1]
            name = names[0] if names else f"localhost/cprof:{version}"
            with tempfile.TemporaryDirectory() as folder:
                fill_tree(Path(cprof), Path(folder))
                settings = {"Entrypoint": ["/usr/bin/cprof"], "Env": ["PATH=/usr/bin"]}
                write_archive(Path(folder), Path(archive), name, settings)
            print(f"{archive} holds {name}")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
