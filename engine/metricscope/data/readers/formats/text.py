"""Bytes as text."""

from metricscope.errors import InputError

#: The encodings that are told apart. Any other must be named.
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949")
_DIGITS_AND_MARKS_AS_SPACES = b" " * 64 + bytes(range(64, 256))


def decode(
    data: bytes, encoding: str | None, name: str, among: tuple[str, ...] = ENCODINGS
) -> tuple[str, str]:
    """(the text, its encoding). With no `encoding`, chardet finds it. `name` is for messages."""
    import chardet

    # chardet judges by language, which a table's numbers and repeated labels would drown.
    words = [] if data.isascii() else data.translate(_DIGITS_AND_MARKS_AS_SPACES).split()
    telling = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    found = chardet.detect(telling, include_encodings=(*among, "utf-8-sig"), compat_names=False)
    encoding = encoding or str(found["encoding"])
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{name!r} is not {encoding} text. Set another encoding.") from error
