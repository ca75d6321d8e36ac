"""An amount of memory, such as 500MB."""

from pydantic import ByteSize, TypeAdapter, ValidationError

_LEAST_MEMORY = 50_000_000


def parse_memory(text: str) -> int:
    """In bytes. Raises ValueError."""
    try:
        size = TypeAdapter(ByteSize).validate_python(text.strip())
    except ValidationError:
        raise ValueError(f"{text[:40]!r} is not a size: write it as 500MB or 2GB") from None
    if size < _LEAST_MEMORY:
        raise ValueError(f"{text!r} is too little for a bot: give 50MB or more, with its unit")
    return int(size)
