"""A Ray cluster on this machine that talks to no other, for the scale benchmark and the tests.

`python benchmarks/local_ray.py COMMAND...` runs a command with `RAY_ADDRESS` set to one.
"""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def local_cluster(cpus: int) -> Iterator[dict[str, str]]:
    """Yields the environment for the cluster's clients.

    Its address is in `RAY_ADDRESS`, and the one for Ray's client in `LOCAL_RAY_CLIENT`.
    """
    loopback = ("127.0.0.1", 0)
    with socket.create_server(loopback) as one, socket.create_server(loopback) as other:
        port, client_port = one.getsockname()[1], other.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Without this file, Ray asks cloud metadata services where it runs, even with usage
        # statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            # gRPC's fork handlers sometimes abort the server that Ray starts for a client.
            "GRPC_ENABLE_FORK_SUPPORT": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # Or Ray reports that its statistics are off.
            # On Linux too, this keeps Ray on loopback and from looking for an outside route.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        command = [
            *(sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--head", "--block"),
            *("--node-ip-address=127.0.0.1", f"--port={port}", f"--num-cpus={cpus}"),
            *("--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={home}"),
            *("--object-store-memory=200000000", f"--ray-client-server-port={client_port}"),
        ]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as head:
            try:
                _wait_for_start(head)
                yield environment | {
                    "RAY_ADDRESS": f"127.0.0.1:{port}",
                    "LOCAL_RAY_CLIENT": f"ray://127.0.0.1:{client_port}",
                }
            finally:
                head.terminate()  # Unlike `ray stop`, this leaves other clusters alone.
                head.communicate()


def _wait_for_start(head: "subprocess.Popen[str]") -> None:
    output = ""
    for line in head.stdout or ():
        output += line
        if "will now block" in line:
            return
    raise RuntimeError(f"Ray did not start:\n{output}")


if __name__ == "__main__":
    with local_cluster(cpus=2) as client_environment:
        sys.exit(subprocess.run(sys.argv[1:], env=client_environment, check=False).returncode)
