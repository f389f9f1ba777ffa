import pytest
from hypothesis import settings
from support import Project

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "a study")
    yield made
    made.end_processes()
