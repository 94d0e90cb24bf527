from tests.conftest import paths  # noqa: F401
from tests.support.relay_fixtures import *  # noqa: F403
