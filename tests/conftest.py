import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
