"""Recording straight into checked profile JSON."""

from collections.abc import Callable
from typing import Any

import pytest

from support.cprof import Cprof
from support.profile_json import Profile, load


@pytest.fixture
def record(cprof: Cprof) -> Callable[..., Profile]:
    def record_json(*args: object, **options: Any) -> Profile:
        cprof.run("-o", "p.json.gz", *args, **options)
        return load(cprof.folder / "p.json.gz")

    return record_json
