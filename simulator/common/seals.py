"""A checksum on a file's last line, by which we know a file that we wrote and nobody has edited."""

import hashlib


def sealed(content: bytes, comment: str, name: str = "") -> bytes:
    """`comment` has `{}` where the checksum goes. With `name`, renaming breaks the seal too."""
    checksum = hashlib.sha256(name.encode() + content).hexdigest()[:20]
    return content + comment.format(checksum).encode()


def is_sealed(content: bytes, comment: str, name: str = "") -> bool:
    length = len(sealed(b"", comment))
    return content == sealed(content[:-length], comment, name)
