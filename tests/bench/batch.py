"""The memory of `pinned-http batch` as it goes. Half of the URLs are served, and the rest each name an unknown host."""

import argparse
import json
import subprocess
from collections import Counter
from tempfile import NamedTemporaryFile

from tests.bench.nginx import HOST, nginx
from tests.support.helpers import COMMAND, resident_mib


def main(total):
    with nginx([]) as ca, NamedTemporaryFile("w") as urls:
        urls.writelines(f"{HOST}/1k?{n}\n" if n % 2 else f"host{n}.example\n" for n in range(total))
        urls.flush()
        command, statuses = [COMMAND, "batch", urls.name, "--ca-file", ca, "--pace", "0", "--per-host", "16"], Counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as batch:
            for number, line in enumerate(batch.stdout, 1):
                statuses[json.loads(line)["status"]] += 1
                if number % (total // 5) == total // 5 - total // 100:
                    print(f"{number} URLs: {resident_mib(batch.pid):.1f} MiB", flush=True)
    assert statuses == {"ok": total // 2, "error": total - total // 2}, statuses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=100_000)
    main(parser.parse_args().urls)
