"""Run a command beside a SeaweedFS server on loopback, whose URL is then in EVALQL_TEST_S3.

    python3 tests/with_s3.py cargo test --test integration -- --ignored store::

The server is `weed`, from conda-forge's `seaweedfs`, on the PATH or named by WEED.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

HOST = "127.0.0.1"
WEED = os.environ.get("WEED", "weed")
PORTS = [
    f"{part}.port{kind}" for part in ["master", "volume", "filer", "s3"] for kind in ["", ".grpc"]
]
USERS = {"writer": ["Admin"], "reader": ["Read:evals", "List:evals"]}


def free_ports() -> dict[str, int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in PORTS]
        return {name: held.getsockname()[1] for name, held in zip(PORTS, sockets, strict=True)}


def start(folder: Path, ports: dict[str, int]) -> subprocess.Popen[bytes]:
    identities = [
        {
            "name": name,
            "actions": actions,
            "credentials": [{"accessKey": f"{name}-key-id", "secretKey": f"{name}-secret"}],
        }
        for name, actions in USERS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    flags = ports | {
        "dir": folder,
        "ip": HOST,
        "ip.bind": HOST,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "volume.minFreeSpace": "100MiB",
        "filer.localSocket": folder / "filer.sock",
        "s3.localSocket": folder / "s3.sock",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("wb") as log:
        return subprocess.Popen(
            command,
            cwd=folder,
            stdout=log,
            stderr=log,
            env={"HOME": str(folder), "PATH": os.environ["PATH"]},
        )


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, ports = Path(name), free_ports()
        server = start(folder, ports)
        try:
            deadline = time.monotonic() + 120
            while not is_listening(ports["s3.port"]):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"SeaweedFS did not start:\n{(folder / 'log').read_text()}")
                time.sleep(0.2)
            url = f"http://{HOST}:{ports['s3.port']}"
            return subprocess.call(sys.argv[1:], env=os.environ | {"EVALQL_TEST_S3": url})
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    sys.exit(main())
