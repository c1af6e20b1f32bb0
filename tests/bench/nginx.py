"""nginx on its own configuration, at the public-looking address of a sealed network namespace."""

import os
import random
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme

HOST, ADDRESS = "www.example.com", "93.184.215.14"
_CONFIGURATION = """
daemon off; master_process off; pid {0}/pid; error_log stderr error;
events {{ worker_connections 1024; }}
http {{
    access_log off; log_not_found off; keepalive_requests 100000000; root {0};
    client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0}; uwsgi_temp_path {0}; scgi_temp_path {0};
    ssl_protocols TLSv1.3; ssl_certificate {0}/server.pem; ssl_certificate_key {0}/server.pem;
    server {{
        listen {1}:443 ssl; listen {1}:80;
        include {0}/more.conf;
        location = /once {{ keepalive_timeout 0; alias {0}/1k; }}
        location = /page {{ gzip on; gzip_types *; }}
        location = /no-sheets.html {{ default_type text/html; }}
        location = /hook {{ return 204; }}
    }}
}}
"""


def _words(size):
    """Made-up text, which gzip shrinks to about a quarter, as it does a page."""
    pick = random.Random(0)
    words = [pick.randbytes(pick.randint(1, 6)).hex() for _ in range(250)]
    return " ".join(pick.choices(words, k=size))[:size]


@contextmanager
def nginx(sizes, manual=None):
    """Serves /1k, the same at /once with no keep-alive, /page, /hook, and a file for each of `sizes`. Gives the CA."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("run this under tests/seal")
    with TemporaryDirectory() as name:
        folder, ca = Path(name), trustme.CA()
        ca.cert_pem.write_to_path(folder / "ca.pem")
        ca.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "1k").write_bytes(b"tide " * 200)
        (folder / "page").write_text(_words(100_000))
        if manual and (page := Path(manual, "library/json.html")).exists():
            (folder / "no-sheets.html").write_text(re.sub('<link rel="stylesheet"[^>]*>', "", page.read_text()))
        for size in sizes:
            (folder / str(size)).touch()
            os.truncate(folder / str(size), size)
        more = (
            f"location /manual/ {{ alias {manual}/; types {{ text/html html; text/plain txt py; text/css css; }} }}"
            if manual
            else ""
        )
        (folder / "more.conf").write_text(more)
        (folder / "nginx.conf").write_text(_CONFIGURATION.format(folder, ADDRESS))
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]) as server:
            try:
                for _ in range(500):
                    if (folder / "pid").exists():  # written once it listens
                        break
                    time.sleep(0.01)
                yield str(folder / "ca.pem")
            finally:
                server.terminate()
