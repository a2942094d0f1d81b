"""Converts the data sheet of a spreadsheet workbook to CSV."""

import csv
import zipfile
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ssnm_sql.errors import InputError
from ssnm_sql.ingest.columns import RequestedColumns
from ssnm_sql.ingest.compression import open_decompressed, translate_read_errors

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A workbook is loaded into memory, so its decompressed size is limited.
MAX_WORKBOOK_BYTES = 500_000_000
# A sheet with at most this many rows and no header is assumed to contain notes.
MAX_NOTE_ROWS = 30


def convert_workbook_to_csv(path: str, output_path: Path, requested: RequestedColumns) -> None:
    """Write the only data sheet of the workbook at `path` to `output_path`. `requested` identifies header rows."""
    with (
        translate_read_errors(path, CalamineError, UnicodeError),
        open_decompressed(path) as file,
        output_path.open("w", encoding="utf-8", newline="") as output,
    ):
        _validate_size(file, path)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        sheet = _find_data_sheet(workbook, path, requested)
        csv.writer(output).writerows(map(_restore_integer, row) for row in sheet.iter_rows())


def _validate_size(file: IO[bytes], path: str) -> None:
    members = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
    if max(sum(member.file_size for member in members), Path(path).stat().st_size) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{path} decompresses to over {MAX_WORKBOOK_BYTES:,} bytes. Save its data sheet as CSV.")


def _find_data_sheet(workbook: CalamineWorkbook, path: str, requested: RequestedColumns) -> CalamineSheet:
    def has_data(sheet: CalamineSheet) -> bool:
        return sheet.height > MAX_NOTE_ROWS or any(
            requested.count_known_names(map(str, row)) > 1 for row in sheet.to_python()
        )

    visible_sheets = (
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        for metadata in workbook.sheets_metadata
        if metadata.visible == SheetVisibleEnum.Visible
    )
    nonempty_sheets = [sheet for sheet in visible_sheets if sheet.height]
    data_sheets = list(filter(has_data, nonempty_sheets)) or nonempty_sheets
    if len(data_sheets) != 1:
        names = ", ".join(sheet.name for sheet in data_sheets)
        raise InputError(f"{path} has {len(data_sheets)} sheets with data ({names}). Save one as a separate file.")
    return data_sheets[0]


def _restore_integer(value: object) -> object:
    """Return a whole number as an int, because a workbook stores 7 as 7.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
