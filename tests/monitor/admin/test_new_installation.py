from monitor.common import heartbeat
from tests.support.api import registered

RED = ".dt-alarm, .dt-note.dt-bad"


def test_red_is_kept_for_a_datta_that_has_stopped(administrator, redis_client):
    registered()
    heartbeat.beat(heartbeat.STARTING)
    home = administrator.open("/admin/")
    assert not home.texts(RED)
    assert "está iniciando" in home.html
    assert "ninguém será avisado" in home.text
    redis_client.delete(heartbeat.KEY.format(heartbeat.STARTING))
    assert "O monitoramento está parado" in administrator.open("/admin/").texts(RED)[0]
