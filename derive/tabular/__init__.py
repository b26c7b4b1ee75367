"""Rows in and rows out, for every feature that works on many of them.

    table.read_table       a CSV file, a data frame or a mapping -> columns as labels, decimals or doubles
    reading.decoded        the bytes of a table or a model -> text
    writing.write_csv      columns -> CSV whose labels stay text in a spreadsheet
    layout.aligned         rows -> aligned text
    atomic.replacing       a file that is written whole or not at all
    suffixes.format_of     a file's name -> its format
    jobs.run_jobs          a function over many items, on all cores, in order, with progress

A file becomes a table by these steps: `reading` or `workbook` gives its text; `dialect` finds the header and the
separator; `csv_file` cuts the rows, with `fields` for those that are not strict CSV; `numerals` and `spelling` read the
cells.

Import from the modules themselves: `atomic`, `reading`, `suffixes` and `jobs` load neither polars nor NumPy.
"""
