"""A spreadsheet's own file (.xlsx, .xls, .ods) as CSV text, so that its rows meet the same rules as any others."""

import csv
import io
import re

from derive.errors import InputError


def is_workbook(data: bytes) -> bool:
    """By its first bytes, which are those of any zip archive or older Office file."""
    return re.match(rb"PK\x03\x04|\xd0\xcf\x11\xe0", data) is not None


def workbook_text(data: bytes, origin: str) -> str:
    """The one sheet that holds anything. A number is the shortest decimal of the cell's value, whatever it shows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in opened}
    except CalamineError:
        cause = f"{origin} is a zip archive or an Office file, but not a workbook that can be opened"
        raise InputError(cause, mend="Unpack it, or save the table as CSV.") from None
    filled = [name for name, rows in sheets.items() if rows]
    if len(filled) > 1:
        cause = f"{origin} is a workbook with {len(filled)} sheets: {', '.join(filled)}"
        raise InputError(cause, mend="Save the sheet that you mean by itself, as CSV or as a workbook.")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(
        [str(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in row]
        for name in filled
        for row in sheets[name]
    )
    return text.getvalue()
