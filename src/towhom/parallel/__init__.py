"""Share one analysis among processes or machines, and give the rows that one process would.

1. `split` makes parts of about equal work from the channels. It needs no model.
2. `analyze_part` makes a draft of each part's rows. This is nearly all of the work.
3. `merge` fills in what a part cannot know: threads and addressees from before its start.

`stream` runs these on a pool of processes, `folder` on files of Parquet, and `frames` on Dask.
"""
