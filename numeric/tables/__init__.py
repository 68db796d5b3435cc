"""Files of data into columns, and from there into a sample to fit or rows to predict.

The command uses `formats.read_table`, `samples` and `predictions`. A new file format is a reader like `delimited` or
`workbooks`, chosen in `formats`. `athletes` is the table that ships with the package.
"""
