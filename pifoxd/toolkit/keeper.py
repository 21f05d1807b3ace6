"""The parent of one command. It runs as a script, and ends all that the command started when its line closes.

The line is a socket whose other end only the daemon has, so it closes too when the daemon is killed. On Linux,
orphans of the command become the keeper's children, however they detach themselves. It imports little, as each
command waits for it.
"""

import marshal
import os
import select
import signal
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 1
CANNOT_RUN = 127


def main(line: int) -> None:
    os.set_inheritable(line, False)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with open(line, "rb", closefd=False) as stream:
        launch = marshal.load(stream)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    if not (command := os.fork()):
        _become(*launch)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda *_: None)
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nothing, standard)
    try:
        os.write(line, b"started %d\n" % command)
        while _reap(command, line):
            if line in select.select([line, signals], [], [])[0] or set(os.read(signals, 4096)) != {
                signal.SIGCHLD
            }:
                break
    finally:
        _end_all(command, line)


def _become(argv: list[str], environment: dict[str, str], folder: str, umask: int) -> None:
    try:
        os.setsid()
        if os.isatty(0):
            import fcntl
            import termios

            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)  # One that is ignored would stay so.
        os.umask(umask)
        os.chdir(folder)
        os.execve(argv[0], argv, environment)
    except (OSError, ValueError) as error:
        os.write(2, f"{argv[0]} cannot be run: {error}\n".encode(errors="replace"))
    finally:
        os._exit(CANNOT_RUN)


def _reap(command: int, line: int) -> bool:
    """Collects the children that have ended, and says whether any is left."""
    while True:
        try:
            child, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return sys.platform != "linux" and _signal_group(command, 0)
        if not child:
            return True
        if child == command:
            code = os.waitstatus_to_exitcode(status)
            try:  # noqa: SIM105 (contextlib is slow to import)
                os.write(line, b"exited %d\n" % (code if code >= 0 else 128 - code))
            except OSError:
                pass


def _signal_group(command: int, number: int) -> bool:
    try:
        os.killpg(command, number)
    except OSError:
        return False
    return True


def _end_all(command: int, line: int) -> None:
    """First by asking, so that a database can close its files."""
    numbers = [signal.SIGTERM, signal.SIGHUP, signal.SIGCONT]
    kill_at = time.monotonic() + GRACE_SECONDS
    while _reap(command, line) and time.monotonic() < kill_at + 10:
        import psutil

        for number in numbers:
            if sys.platform != "linux":
                _signal_group(command, number)
            for process in psutil.Process().children(recursive=True):
                try:  # noqa: SIM105
                    process.send_signal(number)
                except psutil.Error:
                    pass
        time.sleep(0.02)
        numbers = [signal.SIGKILL] if time.monotonic() > kill_at else []


if __name__ == "__main__":
    main(int(sys.argv[1]))
    os._exit(0)
