"""Read CSV and TSV."""
