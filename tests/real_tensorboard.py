"""Runs real TensorBoard on a free loopback port, for tests that check what it serves.

for loader in LOADERS:
    with tensorboard(logs, loader) as board:
        points = board.scalars("run", "loss", until=lambda points: points[-1][0] == 200)

Run it with a Python that has the tensorboard package. A run is named by its path below the log directory, or ".".
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request

LOADERS = ("rust", "python")
PATIENCE_SECONDS = 90


def eventually(fetch, until=bool):
    """Returns what `fetch` gives once `until` accepts it: TensorBoard answers before it has loaded everything."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            seen = fetch()
            if seen and until(seen):
                return seen
        except urllib.error.HTTPError as refusal:
            seen = f"{refusal.url}: {refusal}"
        assert time.monotonic() < deadline, f"TensorBoard never served what was expected; last: {str(seen)[:2000]}"
        time.sleep(0.1)


class Board:
    """Each method that takes `until` waits for a non-empty answer that it accepts."""

    def __init__(self, url):
        self.url = url
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def raw(self, route, body=None, **query):
        url = f"{self.url}data/{route}?{urllib.parse.urlencode(query)}"
        posted = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, posted, {"Content-Type": "application/json"})
        with self._opener.open(request, timeout=PATIENCE_SECONDS) as answer:
            return answer.read()

    def get(self, route, until=bool, body=None, **query):
        """The JSON at data/ROUTE, such as plugin/text/text."""
        return eventually(lambda: json.loads(self.raw(route, body, **query)), until)

    def _series(self, plugin, run, tag, until):
        def fetch():
            served = json.loads(self.raw(f"plugin/{plugin}/{plugin}", run=run, tag=tag))
            return [(step, value) for _, step, value in served]

        return eventually(fetch, until)

    def scalars(self, run, tag, until=bool):
        """[(step, value)], never sampled."""
        return self._series("scalars", run, tag, until)

    def histograms(self, run, tag, until=bool):
        """[(step, [[left, right, count]])], of which TensorBoard serves at most 51."""
        return self._series("histograms", run, tag, until)

    def tags(self, plugin, run, until=bool):
        """The set of a run's tags on one dashboard."""
        return eventually(lambda: set(json.loads(self.raw(f"plugin/{plugin}/tags")).get(run, ())), until)


@contextlib.contextmanager
def tensorboard(logdir, loader):
    """Yields a Board. The loader is "rust" (--load_fast=true) or "python". It looks for new events every second."""
    assert loader in LOADERS
    command = [sys.executable, "-m", "tensorboard.main", f"--logdir={logdir}", "--host=127.0.0.1", "--port=0"]
    command += [f"--load_fast={str(loader == 'rust').lower()}", "--reload_interval=1"]
    command += ["--samples_per_plugin=scalars=100000,histograms=10000"]
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/output", "w") as output:
        environment = os.environ | {"TMPDIR": scratch}
        server = subprocess.Popen(command, stdout=output, stderr=output, env=environment, start_new_session=True)

        def address():
            with open(output.name) as printed:
                text = printed.read()
            assert server.poll() is None, f"TensorBoard has exited:\n{text}"
            return re.findall(r"http://127\.0\.0\.1:\d+/", text)

        try:
            yield Board(eventually(address)[0])
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)  # Its own group, which also holds the Rust loader.
            server.wait()
