# SPDX-License-Identifier: BSD-3-Clause
"""Names that mean something in one format or another."""

import codecs

NAMES = ["</script>", "=1+1", 'a"b\\', "a|b;c", "two\nlines", "\x1b[31mred", "&lt;\\N", "');--"]


def unescaped(text: str) -> str:
    """A name as it was before it went into a marker line."""
    return codecs.decode(text, "unicode_escape")
