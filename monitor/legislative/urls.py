from django.urls import URLPattern, URLResolver

from monitor.api.base import routes
from monitor.legislative import api

urlpatterns: list[URLPattern | URLResolver] = [
    routes(
        {
            "legislators": api.LegislatorViewSet,
            "parties": api.PartyViewSet,
            "bodies": api.BodyViewSet,
            "matters": api.MatterViewSet,
            "votes": api.VoteViewSet,
            "ballots": api.BallotViewSet,
        }
    )
]
