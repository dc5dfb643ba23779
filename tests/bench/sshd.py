"""OpenSSH's sshd on loopback, with scratch keys and a scratch home."""

import os
import pwd
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .measure import InvalidRunError

ALIAS = "bench"
START_SECONDS = 30


@contextmanager
def sshd(folder: Path) -> Iterator[Path]:
    """Yields the config with which `ssh -F` reaches it. All that it started ends with it."""
    (folder / "home").mkdir(parents=True)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host {ALIAS}\nHostName 127.0.0.1\nPort {port}\nUser {ALIAS}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
        f"IdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\nBatchMode yes\n"
    )
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n"
    )
    # A passwd of its own gives the login a scratch home, and a shell with no start-up files to slow the peer.
    accounts = [f"{ALIAS}:*:{os.getuid()}:{os.getgid()}::{folder}/home:/bin/sh"]
    accounts += [":".join(map(str, account)) for account in pwd.getpwall() if account.pw_name == "sshd"]
    (folder / "passwd").write_text("\n".join(accounts) + "\n")
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    as_user = ["--map-current-user", "--keep-caps"] if os.getuid() else []
    no_rights = "setpriv --inh-caps=-all --ambient-caps=-all" if os.getuid() else ""
    # The shell is process 1, and ends when its input does.
    script = f'mount --bind "$0/passwd" /etc/passwd; {no_rights} /usr/sbin/sshd -f "$0/sshd_config" -E "$0/log"; cat'
    command = [
        "unshare",
        *as_user,
        "--pid",
        "--kill-child",
        "--mount-proc",
        "bash",
        "-ec",
        script + "; exit",
        str(folder),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as machine:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(port):
            if machine.poll() is not None or time.monotonic() > deadline:
                log = folder / "log"
                raise InvalidRunError(f"sshd did not start: {log.read_text() if log.exists() else 'no namespaces'}")
            time.sleep(0.02)
        yield folder / "config"


def _answers(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
