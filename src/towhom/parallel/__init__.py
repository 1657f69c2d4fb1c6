"""Shares one analysis among processes or machines, and gives the rows that one process would.

1. `cutting` makes parts of about equal work from the channels. It needs no model.
2. `drafting` analyses each part by itself. This is nearly all of the work.
3. `stitching` fills in what a part cannot know: threads and addressees from before its start.

`stream` runs these on a pool of processes, `folder` on files of Parquet, and `frames` on Dask.
"""
