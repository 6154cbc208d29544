"""Real programs that nobody here wrote, each as a few seconds of shell in an empty folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redis_service import LOAD
from support.host import ROOT, need
from support.postgres import NOBODY, postgres

FILES = {
    "rules.cc": """
#include <map>
#include <regex>
#include <string>
int main(int, char **argv) {
    std::map<std::string, std::regex> rules{{"a", std::regex(argv[1])}};
    return std::regex_search(argv[2], rules["a"]);
}
""",
    "work.py": """
import ast, decimal, json, pathlib, re, threading, zlib
def work():
    for _ in range(30):
        source = pathlib.Path(ast.__file__).read_text()
        words = re.findall(r"\\w+", ast.dump(ast.parse(source)))
        zlib.compress(json.dumps(sorted(words)).encode())
        decimal.Decimal(len(words)).sqrt()
thread = threading.Thread(target=work)
thread.start()
work()
thread.join()
""",
    "nginx.conf": """
daemon off; pid nginx.pid; error_log stderr; worker_processes 2; user root; events {}
http {
    access_log access.log; gzip on; gzip_types *; gzip_http_version 1.0;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen 127.0.0.1:8080; root .; }
}
""",
    "page.html": "<table>" + "<tr><td>cell<td><b>bold</b> text<td><input>" * 3000 + "</table>",
    "work.sql": """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900000) \
SELECT i, i % 997 AS k, 'row ' || i AS v FROM n;
CREATE INDEX by_v ON t (v);
SELECT k, count(*), max(v) FROM t GROUP BY k ORDER BY 3 LIMIT 1;
""",
}

BUILD = (
    f"ls {ROOT}/userspace/*/*.c | head -60 | xargs -P4 -n1 gcc -O2 -c -w -D_GNU_SOURCE -I{ROOT} "
    f"-I{ROOT}/userspace -I{ROOT}/include -I{ROOT}/build/generated $(pkg-config --cflags glib-2.0)"
)
SCRIPTS = {
    "g++": "g++ -O2 rules.cc",
    "parallel build": BUILD,
    "python3": "/usr/bin/python3 work.py",
    "perl": """perl -e '$h{$_ % 9999} .= $_ =~ s/1+/x/gr for 1 .. 4000000'""",
    "redis-server": "./redis-server --port 0 --unixsocket s --save '' & until [ -S s ]; do "
    f"sleep 0.05; done; redis-benchmark -s s -q -P 32 -r 10000 -n 150000 -t {LOAD}; kill $!",
    "postgres": "$POSTGRES <work.sql",
    "sqlite3": "sqlite3 db <work.sql",
    "nginx": "unshare --net sh -c 'ip link set lo up; nginx -p . -c nginx.conf -e stderr & sleep "
    "0.3; ab -q -k -c 8 -n 20000 -H Accept-Encoding:gzip http://127.0.0.1:8080/work.py; kill $!'",
    "ffmpeg": "ffmpeg -nostdin -f lavfi -i testsrc2=d=6:s=1280x720 -vf scale=960:540 -c:v libx264 "
    "-preset fast -y out.mp4",
    "openssl": "openssl speed -seconds 1 rsa2048 ecdhp256 && openssl speed -seconds 1 -bytes 8192 "
    "-evp aes-128-gcm sha256",
    "xz": "xz -T2 -3 -c /usr/bin/python3 >out",
    "rg": r"rg -c -i '\w+_\w{12}\(' /usr/include /usr/lib/python3*",
    "chromium": "HOME=. unshare --net chromium --headless --no-sandbox --disable-gpu "
    "--user-data-dir=profile --print-to-pdf=out.pdf page.html",
}


@contextmanager
def prepared(name: str, folder: Path) -> Iterator[tuple[str, ...]]:
    """The command to run in the folder."""
    for file, text in FILES.items():
        (folder / file).write_text(text)
    (folder / "redis-server").symlink_to(need("redis-check-rdb"))
    if name != "postgres":
        yield ("sh", "-c", SCRIPTS.get(name, ""))
        return
    with postgres() as (_, command):
        server = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups {' '.join(command)}"
        yield ("env", f"POSTGRES={server}", "sh", "-c", SCRIPTS[name])
