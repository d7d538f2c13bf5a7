# SPDX-License-Identifier: GPL-2.0
"""The harness's command line, which the top-level Makefile calls."""

import argparse
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path

from . import coverage, demo, kernels, lint, suite
from .cache import Error, progress


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="harness")
    commands = parser.add_subparsers(dest="action", required=True)
    run = commands.add_parser("run", help="run a command in a guest")
    run.add_argument("--command", default="")
    run.add_argument("--timeout", type=float, default=600)
    shell = commands.add_parser("shell", help="give a prompt in a guest")
    for each in (run, shell):
        each.add_argument("--machine", default="zen")
        each.add_argument("--kernel", default=kernels.DEFAULT)
        each.add_argument("files", nargs="*", type=Path)
    test = commands.add_parser("test", help="run tests")
    test.add_argument("--all", action="store_true")
    test.add_argument("--machine", default="")
    test.add_argument("--kernel", default="")
    test.add_argument("names", nargs="*")
    measure = commands.add_parser("coverage", help="run tests under gcov")
    measure.add_argument("names", nargs="*")
    check = commands.add_parser("lint", help="check the sources")
    check.add_argument("files", nargs="*", type=Path)
    script = commands.add_parser("python", help="run a script that uses this")
    script.add_argument("argv", nargs=argparse.REMAINDER)
    return parser.parse_args()


def measure_coverage(names: list[str]) -> int:
    with tempfile.TemporaryDirectory() as directory:
        os.environ[coverage.VARIABLE] = directory
        tests = suite.for_coverage(suite.find(names))
        passed = suite.Runner(verbose=False).run(tests)
        return int(not (coverage.report(Path(directory)) and passed))


def main(args: argparse.Namespace) -> int:
    if args.action == "run":
        return demo.run(args.machine, args.kernel, args.files, args.command,
                        args.timeout)
    if args.action == "shell":
        return demo.shell(args.machine, args.kernel, args.files)
    if args.action == "lint":
        return int(not lint.check(args.files))
    if args.action == "python":
        sys.argv = args.argv
        sys.path.insert(0, str(Path(args.argv[0]).resolve().parent))
        runpy.run_path(args.argv[0], run_name="__main__")
        return 0
    if args.action == "coverage":
        return measure_coverage(args.names)
    tests = suite.find(args.names, args.all, args.machine, args.kernel)
    return int(not suite.Runner(verbose=bool(args.names)).run(tests))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout = open(1, "w", buffering=1, errors="surrogateescape",
                      closefd=False)
    try:
        sys.exit(main(parse()))
    except Error as error:
        progress(f"harness: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        # Do not wait for threads that are running guests.
        os._exit(130)
