"""Runs a sync: Postgres holds one job per URL, and workers lease them. One URL goes this way:

    Request        a collector asks for it                                   runs/planning
    Job            a row in the queue; later it also holds the response      queue/, fetch/download, fetch/retries
      |  a 304, the same bytes or a failure goes straight to JobResult
    ParsedPage     the collector's links, new requests and ParsedDocument    Collector.read
    ComparedPage   that, judged against the document's history               ingest/interpreting
      |  a changed document is recorded as a Sighting, giving a version      ingest/storing
    JobResult      the outcome, and what the URL's Target must remember      runs/results
    Check          the permanent proof, which replaces the job               runs/settling

When a run has no open job, its collector is asked for the next wave of requests. An empty wave ends the run.
"""
