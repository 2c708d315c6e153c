"""The store raises facts. Tests read them in the words that people would see."""

import re
from contextlib import contextmanager

import pytest

from language.errors import describe


@contextmanager
def refused(kind, match):
    with pytest.raises(kind) as raised:
        yield
    assert re.search(match, describe(raised.value))
