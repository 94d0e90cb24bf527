from tests.support.relay_fixtures import *  # noqa: F403
