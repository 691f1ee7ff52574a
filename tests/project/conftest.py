import pytest

from tests.support.project import Memory


@pytest.fixture
def memory(api):
    return Memory.create(api, access_mode="admin")
