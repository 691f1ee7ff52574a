"""Signs each log's tree head, and keeps the latest where the database cannot change it."""
