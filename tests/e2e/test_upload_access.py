"""Credentials, TLS, proxies and S3."""

import base64
import hashlib
import socket
import ssl
import subprocess
from urllib.parse import parse_qs

import pytest

from support.host import need
from support.processes import wait_until
from support.profile_json import load
from support.servers import answers, certificate, free_port

SECRET = "s3cret-t0ken"


def test_a_token_is_read_again_and_never_shown(cprof, serve, spinner):
    server = serve(lambda request: (401, f"bad {request.headers} {request.path}".encode(), {}))
    token = cprof.folder / "token"
    token.write_bytes(f"\ufeff{SECRET}-1\r\n".encode())
    url = f"{server.url}/?key={SECRET}-0#token-file={token}"
    run = cprof.start("-v", "-p", spinner, "-w", "50ms", "--upload", url)

    wait_until(lambda: server.requests, "a first upload")
    token.with_suffix(".new").write_text(f"{SECRET}-2")
    token.with_suffix(".new").rename(token)
    wait_until(lambda: server.requests[-1].headers["Authorization"].endswith("-2"), "the new token")
    status = cprof.run("ctl", "status", "--json").stdout
    run.stop(status=1)

    assert server.requests[0].headers["Authorization"] == f"Bearer {SECRET}-1"
    assert "Bearer [secret]" in run.stderr and SECRET not in run.stderr + status
    assert not any(SECRET.encode() in file.read_bytes() for file in cprof.data.iterdir())


def test_user_tenant_and_headers(cprof, serve, recording):
    server = serve()
    (cprof.folder / "password").write_text(f"{SECRET}\n")
    (cprof.folder / "headers").write_bytes(
        b"\xef\xbb\xbfX-Key: one\r\n\r\n# note\r\nX-Other:two \r\n"
    )

    options = "--upload-user me --upload-password-file password --upload-header-file headers"
    own = ("--upload-header", "X-Team: a b", "--upload-tenant", "common")
    cprof.run("upload", recording, f"{server.url}#tenant=mine", *options.split(), *own)

    headers = server.requests[0].headers
    assert headers["Authorization"] == f"Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}"
    sent = [headers[name] for name in ("X-Scope-OrgID", "X-Key", "X-Other", "X-Team")]
    assert sent == ["mine", "one", "two", "a b"]


@pytest.mark.parametrize(
    ("url", "options", "said"),
    [
        ("ftp://me:s3cret@HOST", [], "URL is not valid"),
        ("http://HOST#s3cret", [], "token-file"),
        ("http://HOST", ["--upload-token-file", "absent"], "cannot read absent"),
        ("http://HOST", ["--upload-token-file", "lines"], "more than one line"),
        ("http://HOST", ["--upload-header-file", "lines"], "Name: value"),
        ("http://HOST", ["--upload-header", "A: s3cret\r\nB: c"], "Name: value"),
        ("http://HOST", ["--upload-user", "me"], "go together"),
        ("http://HOST#format=gif", [], "not a format"),
        ("s3://bucket/a=b#s3-endpoint=http://HOST", [], "only letters"),
        ("s3://bucket#s3-endpoint=http://HOST", [], "no credentials"),
    ],
)
def test_a_mistake_is_refused_before_recording(cprof, serve, url, options, said):
    server = serve()
    (cprof.folder / "lines").write_text("s3cret\ns3cret\n")
    url = url.replace("HOST", server.url.removeprefix("http://"))

    home = {"HOME": str(cprof.folder)}
    run = cprof.run("--upload", url, *options, "--", "touch", "ran", status=None, env=home)

    assert run.process.returncode and run.stderr.count("\n") == 1
    assert said in run.stderr and "s3cret" not in run.stderr
    assert not (cprof.folder / "ran").exists() and not server.requests


def test_tls_is_verified_both_ways(cprof, serve, recording, spinner):
    cert, key = certificate(cprof.folder, "server")
    client_cert, client_key = certificate(cprof.folder, "client")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client_cert)
    context.load_cert_chain(cert, key)
    context.verify_mode = ssl.CERT_REQUIRED
    server = serve(tls=context)
    identity = ("--upload-cert", client_cert, "--upload-key", client_key)

    doubting = cprof.start("-p", spinner, "-w", "50ms", "--upload", server.url, *identity)
    wait_until(lambda: "certificate" in doubting.stderr, "the server is distrusted")
    assert not server.requests

    cprof.run("upload", recording, server.url, "--upload-ca", cert, *identity)
    assert len(server.accepted) == 1


def test_the_proxy_variables_hold_and_a_redirect_is_not_followed(cprof, serve, recording):
    server = serve()
    proxy = serve(lambda _: (307, b"", {"Location": server.url}))

    cprof.run("upload", recording, f"{server.url}/in", env={"http_proxy": proxy.url}, status=1)
    assert [request.path for request in proxy.requests] == [f"{server.url}/in"]
    assert not server.requests

    cprof.run(
        "upload", recording, server.url, env={"http_proxy": proxy.url, "no_proxy": "127.0.0.1"}
    )
    assert len(server.requests) == 1


def test_minio_stores_windows_by_date_and_host(cprof, serve, spawn, recording):
    endpoint = f"http://127.0.0.1:{free_port()}"
    settings = {"ROOT_USER": "testkey", "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
    environment = {f"MINIO_{name}": value for name, value in settings.items()}
    command = ("server", "--quiet", "--address", endpoint.removeprefix("http://"), "objects")
    spawn(need("minio"), *command, cwd=cprof.folder, env={"HOME": str(cprof.folder), **environment})
    wait_until(lambda: answers(f"{endpoint}/minio/health/cluster"), "MinIO is ready")
    curl = [need("curl"), "-fsS", "--retry", "5", "--aws-sigv4", "aws:amz:us-east-1:s3"]
    curl += ["-u", f"testkey:{SECRET}"]
    subprocess.run([*curl, "-X", "PUT", f"{endpoint}/bucket"], check=True)
    keys = cprof.folder / "credentials"
    text = "; mine\r\n[work]\r\naws_access_key_id = testkey\r\naws_secret_access_key = {}\r\n"
    keys.write_text(text.format(SECRET))
    by_file = {"AWS_SHARED_CREDENTIALS_FILE": str(keys), "AWS_PROFILE": "work"}
    wrong = {"AWS_ACCESS_KEY_ID": "testkey", "AWS_SECRET_ACCESS_KEY": "wrong-one"}

    call = ("upload", recording, "s3://bucket/some/prefix/", "--upload-s3-endpoint", endpoint)
    assert "SignatureDoesNotMatch" in cprof.run(*call, env=wrong, status=1).stderr
    cprof.run(*call, env=by_file)

    name = recording.stem
    key = f"some/prefix/{name[:4]}/{name[4:6]}/{name[6:8]}/{socket.gethostname()}/{name}.json.gz"
    subprocess.run([*curl, "-o", cprof.folder / "back.gz", f"{endpoint}/bucket/{key}"], check=True)
    assert load(cprof.folder / "back.gz").total() == cprof.stacks(recording).total


def test_a_role_is_assumed_again_when_it_expires(cprof, serve, recording):
    def assume(_):
        keys = {"AccessKeyId": "id", "SecretAccessKey": "key", "SessionToken": len(sts.requests)}
        return 200, "".join(f"<{k}>{v}</{k}>" for k, v in keys.items()).encode(), {}

    sts = serve(assume)
    s3 = serve(lambda _: 200 if s3.requests else (400, b"<Code>ExpiredToken</Code>", {}))
    (cprof.folder / "identity").write_text("a.b+c\n")
    environment = {
        "AWS_ENDPOINT_URL": s3.url,
        "AWS_ENDPOINT_URL_STS": sts.url,
        "AWS_REGION": "eu-west-1\r",
        "AWS_ROLE_ARN": "arn:aws:iam::1:role/cprof",
        "AWS_WEB_IDENTITY_TOKEN_FILE": "identity",
    }

    cprof.run("upload", recording, "s3://bucket", env=environment)

    form = parse_qs(sts.requests[0].body.decode())
    assert form["WebIdentityToken"] == ["a.b+c"] and form["RoleArn"] == [
        environment["AWS_ROLE_ARN"]
    ]
    assert [put.headers["x-amz-security-token"] for put in s3.requests] == ["0", "1"]
    put = s3.requests[1]
    assert put.method == "PUT" and "/eu-west-1/s3/aws4_request" in put.headers["Authorization"]
    assert put.headers["x-amz-content-sha256"] == hashlib.sha256(put.body).hexdigest()
