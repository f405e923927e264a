from monitor.models.connections import Connection, Monitoring
from monitor.models.cookies import RunCookie
from monitor.models.links import BlockPage, Waiver
from monitor.models.runs import Check, Detection, Finding, Outcome, Problem, Reconciliation, Run, Sync
from monitor.models.sign_in import Identity, SecondFactor
from monitor.models.tokens import ApiToken
from monitor.models.work import Job, Need, Target, Wait

__all__ = [
    "ApiToken",
    "BlockPage",
    "Check",
    "Connection",
    "Detection",
    "Finding",
    "Identity",
    "Job",
    "Monitoring",
    "Need",
    "Outcome",
    "Problem",
    "Reconciliation",
    "Run",
    "RunCookie",
    "SecondFactor",
    "Sync",
    "Target",
    "Wait",
    "Waiver",
]
