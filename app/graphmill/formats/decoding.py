"""Text is read as UTF-8. A file in another encoding is copied as UTF-8 first."""

import codecs
import re
from collections.abc import Iterator

from graphmill.errors import Invalid
from graphmill.formats.options import InputFile
from graphmill.formats.scratch import chunks_of
from graphmill.parallel import Array

LINE_END = re.compile(rb"\r\n?|\n")
ENCODING_REMEDY = "Name its encoding, such as encoding=cp1252 or encoding=utf-16."


def undecodable(data: Array) -> tuple[int, str] | None:
    """The line, from 0, on which the bytes stop being UTF-8, and what to say about it."""
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError as error:
        line = len(LINE_END.findall(data[: error.start].data))
        return line, f"byte {data[error.start]:#04x} is not UTF-8 text. {ENCODING_REMEDY}"
    return None


def as_utf8(file: InputFile, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        with file.path.open("rb") as stream:
            for chunk in chunks_of(stream):
                yield decoder.decode(chunk).encode()
        yield decoder.decode(b"", final=not file.partial).encode()
    except UnicodeError as error:
        raise Invalid(
            f"{file.title} is not {encoding} text ({getattr(error, 'reason', error)}). Correct "
            "encoding=."
        ) from error
