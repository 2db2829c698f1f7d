"""Tell a file's compression and format, and open it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath

import pyarrow as pa

from graphmill.errors import Invalid, TooLarge
from graphmill.formats.delimited import DelimitedFile
from graphmill.formats.options import InputFile, ReadOptions, Target
from graphmill.formats.parquet import ParquetFile
from graphmill.formats.sources import Source

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
_SUFFIXES = {".tsv": "tsv", ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet"}
_OPENERS: dict[str, Callable[[InputFile, Target, ReadOptions], Source]] = {
    "csv": DelimitedFile,
    "tsv": DelimitedFile,
    "parquet": lambda file, target, options: ParquetFile(file),
}
_UNREADABLE = {
    b"\x1f\x8b": "is gzip data. Give it a filename= that ends in .gz.",
    b"BZh91AY": "is bzip2 data. Give it a filename= that ends in .bz2.",
    b"\x28\xb5\x2f\xfd": "is zstd data. Give it a filename= that ends in .zst.",
    b"PK\x03\x04": "is a zip archive or a workbook. Unpack it, or save it as CSV.",
    b"<?xml": "is XML. Convert it to CSV, TSV or Parquet.",
    b'{"': "is JSON. Convert it to CSV, TSV or Parquet.",
    b"[{": "is JSON. Convert it to CSV, TSV or Parquet.",
}


def open_sources(
    files: Sequence[InputFile], target: Target, options: ReadOptions, scratch: Path, max_bytes: int
) -> Iterator[Source]:
    """Compressed files are unpacked into `scratch`, up to `max_bytes` for all of them together."""
    unpacked = 0
    for number, file in enumerate(files):
        name = PurePath(file.name.lower())
        if codec := _CODECS.get(name.suffix):
            plain = InputFile(scratch / f"unpacked-{number}", file.name)
            scratch.mkdir(parents=True, exist_ok=True)
            with plain.path.open("wb") as output:
                for chunk in _unpack(file, codec):
                    unpacked += output.write(chunk)
                    if unpacked > max_bytes:
                        raise TooLarge(
                            f"{file.title} takes the import past {max_bytes:,} bytes when "
                            "unpacked. Split it into several imports."
                        )
            file, name = plain, PurePath(name.stem)
        with file.path.open("rb") as stream:
            magic = stream.read(8)
        for mark, problem in _UNREADABLE.items():
            if magic.startswith(mark) and not options.separator:
                raise Invalid(f"{file.title} {problem}")
        # Thrift's first field follows Parquet's mark, which tells it from a key such as PAR1.
        found = "parquet" if magic.startswith(b"PAR1\x15") else _SUFFIXES.get(name.suffix, "csv")
        yield _OPENERS[options.format or found](file, target, options)


def _unpack(file: InputFile, codec: str) -> Iterator[bytes]:
    with pa.input_stream(str(file.path), compression=codec) as stream:
        try:
            while chunk := stream.read(1 << 20):
                yield chunk
        except (OSError, pa.ArrowException) as error:
            raise Invalid(
                f"{file.title} is not whole {codec} data ({error}). Send it again, or correct "
                "filename=."
            ) from error
