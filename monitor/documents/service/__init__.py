"""What people do with documents. Approving, rejecting and noting a change are in `ingestion.versions.decisions`."""
