"""An S3 server of the tests' own: OpenStack Swift, as Debian's python3-swift installs it.

Swift runs in the system's Python, which is given this file as its program.
"""

import os
import secrets
import subprocess
import sys

SYSTEM_PYTHON = "/usr/bin/python3"
REGION, ACCESS_KEY = "us-east-1", "tests:reader"
# With this, Amazon's library never asks EC2 who or where it is.
NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true"}


def swift_is_installed():
    command = [SYSTEM_PYTHON, "-c", "import swift"]
    return (
        os.path.exists(SYSTEM_PYTHON)
        and not subprocess.run(command, stderr=subprocess.DEVNULL).returncode
    )


class ObjectStore:
    def __init__(self, folder):
        self._folder, self.secret_key = folder, secrets.token_hex(16)

    def __enter__(self):
        os.environ.update(NO_METADATA)
        from pyarrow.fs import S3FileSystem

        log = self._folder / "swift.log"
        with log.open("w") as errors:
            command = [SYSTEM_PYTHON, "-I", __file__, self._folder, self.secret_key]
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
        port = self._process.stdout.readline()
        assert port, log.read_text()
        address = f"127.0.0.1:{int(port)}"
        self.endpoint = f"http://{address}"
        self.files = S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=self.secret_key,
            region=REGION,
            scheme="http",
            endpoint_override=address,
        )
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def put(self, path, content):
        with self.files.open_output_stream(path, compression=None) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)


def _serve(folder, secret_key):
    """All four of Swift's servers on loopback, with one copy of everything."""
    import eventlet

    eventlet.monkey_patch()
    import logging

    import eventlet.wsgi
    from swift.account.server import app_factory as accounts
    from swift.common import utils
    from swift.common.http_protocol import SwiftHttpProtocol
    from swift.common.middleware import listing_formats, slo, tempauth
    from swift.common.middleware.s3api import s3api
    from swift.common.ring import RingBuilder
    from swift.container.server import app_factory as containers
    from swift.obj.server import app_factory as objects
    from swift.proxy.server import Application as proxy

    utils.HASH_PATH_SUFFIX = b"tests"
    utils.ThreadSafeSysLogHandler = lambda *_, **__: logging.StreamHandler()
    # It insists on a cache of tokens, which signed S3 requests never use.
    tempauth.cache_from_env = lambda _: {None: None}
    os.makedirs(f"{folder}/disk")
    settings = {"swift_dir": folder, "devices": folder, "mount_check": "no", "log_level": "ERROR"}
    settings |= {"account_autocreate": "yes", "fallocate_reserve": "0"}

    def start(app):
        listener = eventlet.listen(("127.0.0.1", 0))
        options = {"protocol": SwiftHttpProtocol, "log_output": False}
        eventlet.spawn(eventlet.wsgi.server, listener, app, **options)
        return listener.getsockname()[1]

    servers = {"account": accounts, "container": containers, "object": objects}
    for name, factory in servers.items():
        disk = {"id": 0, "region": 1, "zone": 1, "weight": 1, "device": "disk"}
        ring = RingBuilder(4, 1, 0)
        ring.add_dev(disk | {"ip": "127.0.0.1", "port": start(factory(settings))})
        ring.rebalance()
        ring.get_ring().save(f"{folder}/{name}.ring.gz")
    app = proxy(settings)
    settings |= {"user_tests_reader": f"{secret_key} .admin", "location": REGION}
    for layer in (slo, tempauth, s3api, listing_formats):
        app = layer.filter_factory(settings)(app)
    print(start(app), flush=True)
    eventlet.event.Event().wait()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
