"""Long reference documents, each a series of versions that never change."""
