from tests.support.alert_fixtures import *  # noqa: F403
