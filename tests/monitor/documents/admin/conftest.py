from tests.support.admin_fixtures import *  # noqa: F403
