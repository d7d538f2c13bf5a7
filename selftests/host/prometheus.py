# SPDX-License-Identifier: GPL-2.0
"""Debian's Prometheus programs. Installing them would start services."""

import contextlib
import socket
import subprocess
import time
import urllib.request

from harness import cache, debian

PACKAGES = ["prometheus", "prometheus-node-exporter"]


def program(name):
    def fill(directory):
        debian.unpack("amd64", PACKAGES, directory)

    return cache.cached("prometheus", "Unpacking Prometheus",
                        fill) / "usr/bin" / name


def promtool(*args, text=""):
    """Return its complaints."""
    done = subprocess.run([program("promtool"), *args], input=text,
                          capture_output=True, encoding="utf-8")
    return done.stdout + done.stderr + "failed" if done.returncode else ""


def fetch(port, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}{path}", timeout=60) as reply:
        return reply.read().decode()


def until(attempt, seconds=90):
    """Return the first true result, or the last."""
    deadline = time.monotonic() + seconds
    while not (result := attempt()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result


@contextlib.contextmanager
def serving(name, *args, ready):
    """Run a server on loopback, and yield its port once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def answers():
        with contextlib.suppress(OSError):
            return fetch(port, ready)

    with subprocess.Popen(
            [program(name), f"--web.listen-address=127.0.0.1:{port}",
             "--log.level=error", *args], env={}) as server:
        try:
            assert until(answers), f"{name} did not start"
            yield port
        finally:
            server.kill()
