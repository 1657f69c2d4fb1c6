"""Find, open and merge the files of an input."""
