import pytest

from cottoneye.machine.rig import EXAMPLES, load_rig


@pytest.fixture(scope="session")
def topper():
    return load_rig(EXAMPLES / "topper.toml")
