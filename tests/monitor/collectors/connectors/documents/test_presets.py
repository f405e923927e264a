from ingestion.models import Context
from monitor.collectors.presets import PRESETS
from monitor.models import Connection
from monitor.net.urls import normalise_url, split_url
from monitor.sources.service import check_source


def test_every_preset_is_a_valid_source_of_its_own(db):
    context, fingerprints = Context.objects.create(name="Testes"), set()
    for preset in PRESETS:
        url = preset.values["url"]
        assert (url, url[:8]) == (normalise_url(url), "https://")
        # On loopback, so that no real host is looked up.
        source = Connection(**preset.values | {"url": f"http://127.0.0.1{split_url(url)[1]}"}, context=context)
        check_source(source)
        fingerprints.add(source.fingerprint)
    assert len(fingerprints) == len({preset.slug for preset in PRESETS}) == len(PRESETS)
