"""Read data frames and Parquet."""
