import pytest

from ingestion.models import Document
from tests.support import alerts
from tests.support.engine import add_source
from tests.support.origin import Origin
from tests.support.pages import law, page
from tests.support.receivers import text_of

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.mark.parametrize("tag", ['<iframe src="{}"></iframe>', '<embed src="{}">', '<object data="{}"></object>'])
def test_follower_of_a_page_hears_of_the_text_in_its_frame_on_another_host(origin, mailbox, tag):
    with Origin("127.0.0.2") as other:
        root = origin.serve("/", page(tag.format(other.serve("/texto", law())), "Lei 100"))
        source = add_source(root, max_depth=0)
        alerts.subscribe(alerts.add_channel("EMAIL", "equipe@example.org"), document=Document.objects.get(url=root))
        other.serve("/texto", law(90))
        alerts.sync(source)
    assert "90" in text_of(mailbox.messages[0])
