from tests.support.triage_fixtures import *  # noqa: F403
