"""`shopkeeper` in a real process of its own, forked from one that has done its imports.

That takes milliseconds, where the installed command takes seconds. What happens only as an
interpreter starts or ends, such as reading PYTHONPATH, needs the installed command.
"""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as tests use. Its three streams are files.

    `prepare` runs in the new process, before the command.
    """

    def __init__(self, arguments, env, stdout, stderr, stdin=os.devnull, prepare=None):
        self.args = ["shopkeeper", *arguments]
        given = self.args, env, stdin, stdout, stderr, prepare
        self._process = _forks.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, signal):
        os.kill(self.pid, signal)

    def kill(self):
        self._process.kill()


def _run(argv, env, stdin, stdout, stderr, prepare):
    from server.cli import main

    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    for number, path, mode in ((0, stdin, "rb"), (1, stdout, "ab"), (2, stderr, "ab")):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.argv, sys.stdin = argv, os.fdopen(0)
    if prepare:
        prepare()
    main()
