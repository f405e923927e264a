"""The background pass that keeps the search index up to date."""

from ingestion.search.indexing import EDITION, flag_other_editions, has_work, index_batch
from monitor.engine.queue.background import BackgroundPass, Sweep

TASK = "search.index"
SWEEP = Sweep(f"datta:search:edition:{EDITION}", flag_other_editions, every_seconds=3600)
INDEXING = BackgroundPass(TASK, has_work, index_batch, SWEEP)
