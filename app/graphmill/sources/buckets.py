"""An allowed prefix of an S3 bucket as a place to find files in."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from pyarrow.fs import FileSelector, S3FileSystem

from graphmill.errors import Invalid, explained
from graphmill.places import Entry
from graphmill.sources.connections import Bucket
from graphmill.sources.definition import S3


@dataclass
class BucketPlace:
    connection: str
    bucket: Bucket
    base: str
    threads: int = 8

    def list_folder(self, folder: str, wanted: Callable[[str], bool]) -> list[Entry]:
        listed = []
        # With `allow_not_found`, a missing bucket would pass for an empty folder.
        with self._explaining(folder), suppress(FileNotFoundError):
            listed = self._filesystem.get_file_info(FileSelector(folder.removeprefix(S3)))
        # A key may hold `..`, which some servers would follow out of the prefix.
        named = [(each.base_name, each) for each in listed if each.base_name.strip(".")]
        return [_entry(folder + name, each) for name, each in named if wanted(name)]

    @contextmanager
    def open(self, entry: Entry) -> Iterator[BinaryIO]:
        with self._explaining(entry.path):
            with self._filesystem.open_input_stream(entry.path.removeprefix(S3), None) as stream:
                yield stream

    @cached_property
    def _filesystem(self) -> Any:
        bucket, endpoint = self.bucket, urlsplit(self.bucket.endpoint or "")
        # pyarrow 8 passes the region on only after the library has asked EC2 for a default one.
        os.environ["AWS_DEFAULT_REGION"] = bucket.region
        return S3FileSystem(
            access_key=bucket.access_key.get_secret_value() if bucket.access_key else None,
            secret_key=bucket.secret_key.get_secret_value() if bucket.secret_key else None,
            region=bucket.region,
            scheme=endpoint.scheme or None,
            endpoint_override=endpoint.netloc or None,
        )

    @contextmanager
    def _explaining(self, path: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = re.sub(r"^.*AWS Error \[code \d+\]: ", "", str(error)).rstrip(".")
            raise explained(error) or Invalid(
                f"'{path}' cannot be read: {cause}. Check connection '{self.connection}' in "
                "GRAPHMILL_CONNECTIONS_FILE."
            ) from None


def _entry(path: str, info: Any) -> Entry:
    if not info.is_file:
        return Entry(path, path, is_folder=True)
    return Entry(path, path, f"{info.size} {info.mtime_ns}", info.size, info.mtime_ns / 1e9)
