from monitor.models.connections import Connection, Monitoring
from monitor.models.runs import Check, Detection, Finding, Outcome, Problem, Reconciliation, Run, Sync
from monitor.models.tokens import ApiToken
from monitor.models.work import Job, Need, Target

__all__ = [
    "ApiToken",
    "Check",
    "Connection",
    "Detection",
    "Finding",
    "Job",
    "Monitoring",
    "Need",
    "Outcome",
    "Problem",
    "Reconciliation",
    "Run",
    "Sync",
    "Target",
]
