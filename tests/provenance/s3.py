"""A real S3-compatible server on loopback: SeaweedFS, from conda-forge's `seaweedfs`."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.studies import BIN, require_programs, wait_until

BUCKET = "study"
PORTS = [
    f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


@contextmanager
def s3_server():
    """Yield its address, and a client. It checks the dummy credentials that the tests set."""
    weed = shutil.which("weed", path=os.pathsep.join([str(BIN), os.environ["PATH"]]))
    require_programs(*[] if weed else ["weed"])
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in PORTS]
        ports = {name: one.getsockname()[1] for name, one in zip(PORTS, sockets, strict=True)}
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        keys = {"accessKey": "testing", "secretKey": "testing"}
        user = {"name": "tests", "credentials": [keys], "actions": ["Admin"]}
        Path(home, "s3.json").write_text(json.dumps({"identities": [user]}))
        options = ports | {
            "-dir": home,
            "-ip": "127.0.0.1",
            "-ip.bind": "127.0.0.1",
            "-master.peers": "none",
            "-master.telemetry": "false",
            "-master.volumeSizeLimitMB": 64,
            "-volume.max": 32,
            "-volume.minFreeSpace": 0,
            "-filer.localSocket": f"{home}/filer.sock",
            "-s3.localSocket": f"{home}/s3.sock",
            "-s3.config": f"{home}/s3.json",
            "-s3.port.iceberg": 0,
        }
        command = [weed, "server", "-s3", *(f"{name}={value}" for name, value in options.items())]
        server = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
        try:
            address = f"http://127.0.0.1:{ports['-s3.port']}"
            once = Config(retries={"total_max_attempts": 1}, proxies={})
            client = boto3.client("s3", "us-east-1", endpoint_url=address, config=once)

            def is_ready():
                assert server.poll() is None, Path(home, "log").read_text()[-3000:]
                try:
                    return client.create_bucket(Bucket=BUCKET)
                except (BotoCoreError, ClientError):
                    return False

            wait_until(is_ready)
            yield address, client
        finally:
            server.kill()
            server.wait()
