"""Opens delimited text, workbooks and JSON. Local files are decoded to copies, which DuckDB parses for both engines."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlglot import exp

from ssnm_sql.engines.data import Column, FileSet
from ssnm_sql.engines.duckdb import local_files
from ssnm_sql.errors import EngineError, InputError
from ssnm_sql.ingest import decoding, json_keys
from ssnm_sql.ingest.columns import RequestedColumns
from ssnm_sql.ingest.compression import get_decompressed_suffix
from ssnm_sql.ingest.delimited import PADDING, Layout, TextOptions, build_no_rows_error, detect_layout, parse_rows
from ssnm_sql.ingest.locating import FileListing
from ssnm_sql.ingest.parts import OpenSource, SourcePart
from ssnm_sql.ingest.typed_relations import TypedField, TypedRelation, build_typed_source
from ssnm_sql.ingest.workbooks import WORKBOOK_SUFFIXES, convert_workbook_to_csv
from ssnm_sql.templating import dialect
from ssnm_sql.workspace import Workspace

# The parser reads this many fields past the last column. They are empty in a valid row; any more fail the parser.
SURPLUS_FIELD_COUNT = 3
# Spark's name for each Python codec that its parser supports.
SPARK_ENCODINGS = {"utf-8": "utf-8", "ascii": "utf-8", "iso8859-1": "iso-8859-1", "utf-16": "utf-16"}
# Any compression suffix other than a lower-case .gz. Such local files are always decompressed to a copy.
SUFFIX_REQUIRING_COPY = re.compile(r"\.(?!gz$)(?i:gz|zip|xz|bz2)$")


@dataclass
class TextReader:
    """Opens the text `files` of the source named `label`, using `temporary_directory` for decoded copies."""

    workspace: Workspace
    files: FileListing
    label: str
    requested: RequestedColumns
    options: TextOptions
    temporary_directory: Path
    # The original path for the file name of each decoded copy.
    original_paths: dict[str, str] = field(default_factory=dict)
    # The path of the converted CSV file for the path of each workbook.
    sheet_paths: dict[str, str] = field(default_factory=dict)

    @property
    def codec(self) -> str:
        """The canonical name of --encoding."""
        return decoding.resolve_codec(self.options.encoding)

    def open_json(self, *, is_filtered: bool) -> OpenSource:
        """Open the files as JSON. If the source `is_filtered` by --where, records may lack the keys in use."""
        files = self.files
        file_set = self._prepare_for_parser(FileSet("json", files.root, files.paths, files.partitions))
        if files.is_local:
            shapes = local_files.list_record_shapes(file_set)
        else:
            shapes = self.workspace.engine.sources.list_record_shapes(file_set)
        keys = json_keys.find_keys(shapes, self.label)
        top_level_keys = dict.fromkeys(key.path[0] for key in keys.values() if key.path[0] not in files.partitions)
        fields = {name: TypedField(key.column, key.build_field(self.workspace.on_spark)) for name, key in keys.items()}
        fields |= {name: TypedField(Column(name, "text"), dialect.build_column(name)) for name in files.partitions}
        table = self._open_table(replace(file_set, columns=list(top_level_keys)))
        relations = {self.label: TypedRelation(table, list(fields.values()))}
        source = build_typed_source(relations, self.requested, self.label, is_filtered)
        if is_filtered:
            return source
        json_keys.reject_renamed_keys([column.name for column in source.columns.values()], keys, self.label)
        value_key = keys.get(source.columns["value"].name) if "value" in source.columns else None
        allows_missing_values = "value" in self.requested.explicit or "action" in source.columns
        if value_key and not allows_missing_values and 2 * value_key.record_count < json_keys.count_records(shapes):
            raise InputError(
                f"Most records of {self.label} lack the key '{value_key.column.name}' and would be dropped. "
                f"Pass --binary to use them all, or --value-col {value_key.column.name} to drop them."
            )
        return source

    def open_delimited(self) -> OpenSource:
        """Open the files as delimited text or workbooks, with one part per layout."""
        paths_by_layout = self._group_by_layout()
        parts = [self._open_part(layout, paths) for layout, paths in paths_by_layout.items()]
        role_names = next(iter(paths_by_layout)).get_role_names(self.files.partitions)
        all_names = dict.fromkeys(name for part in parts for name in part.fields_by_name if name)
        return OpenSource(
            self.label,
            parts,
            columns={role: Column(name, "text") for role, name in role_names.items()},
            all_columns=[Column(name, "text") for name in all_names],
            reads_original_files=not self.original_paths,
        )

    def translate_parser_error(self, error: EngineError) -> InputError:
        """Return the parser's `error` as an InputError that names the original file instead of its copy."""
        details = str(error.__cause__)
        copy_name = re.search(r"copy_\d+\.txt", details)
        path = self.original_paths.get(copy_name[0]) if copy_name else None
        if limit := re.search(r'"maximum_object_size" of (\d+) bytes exceeded', details):
            return InputError(
                f"{path or self.label} has a JSON record over the limit of {int(limit[1]):,} bytes. Expected JSON "
                "Lines or a top-level array. If an object wraps the rows, extract them, as with jq -c '.data[]'."
            )
        if path is None:
            message = f"Cannot read {self.label}: {error.reason.rstrip('.')}."
            if self.files.format == "csv":
                message += " If a quote is misplaced, fix it, or pass --no-quotes or --backslash-quotes."
            return InputError(message)
        line = re.search(r"Original Line: \s*(.*)", details)
        if line and re.search("unterminated quote|Maximum line size|quoted new lines", details):
            return decoding.build_quote_error(path, self.codec, line[1])
        if line and "Expected Number of Columns" in details:
            return InputError(
                f"{decoding.describe_line(path, self.codec, line[1])} has far more fields than columns: "
                f"{line[1][:200]!r}. Expected one interaction per row."
            )
        reason = re.sub(r' in file "[^"]*"|\s*Try .*', "", error.reason, flags=re.DOTALL)
        return InputError(f"Cannot read {path}: {reason.rstrip('. ')}. Fix the file.")

    def _open_part(self, layout: Layout, paths: Sequence[str]) -> SourcePart:
        partitions, column_count = self.files.partitions, len(layout.column_names)
        field_names = [f"field_{index + 1}" for index in range(column_count + SURPLUS_FIELD_COUNT)]
        file_set = self._prepare_for_parser(
            FileSet("csv", self.files.root, paths, partitions, field_names, layout.text_format)
        )
        fields = [*map(exp.column, field_names[:column_count]), *map(dialect.build_column, partitions)]
        return SourcePart(
            self._open_table(file_set),
            fields_by_role={role: fields[index] for role, index in layout.role_indexes},
            fields_by_name=dict(zip([*layout.column_names, *partitions], map(_trim_field, fields), strict=True)),
            layout=layout,
            may_span_lines=file_set.multiline,
        )

    def _group_by_layout(self) -> Mapping[Layout, Sequence[str]]:
        files = self.files
        paths_by_layout: dict[Layout, list[str]] = defaultdict(list)
        layouts_by_header_line: dict[str, Layout] = {}
        for path in files.sampled_paths:
            lines, options = self._read_sample(path)
            if not lines and files.has_success_marker:
                continue  # An empty compressed file has a nonzero size, so the listing did not skip it.
            layout = layouts_by_header_line.get(lines[0]) if lines else None
            if layout is None:
                label = self.label if len(files.paths) == 1 else path
                layout = detect_layout(
                    lines, self.requested, label, options, files.partitions, is_first_file=not paths_by_layout
                )
                if _is_complete_header(lines[0], layout):
                    layouts_by_header_line[lines[0]] = layout
            paths_by_layout[layout].append(path)
        if not paths_by_layout:
            raise build_no_rows_error(self.label)
        self._validate_layouts(paths_by_layout)
        if len(files.sampled_paths) == len(files.paths):
            return paths_by_layout
        if len(paths_by_layout) > 1:
            raise InputError(
                f"The files in {self.label} differ in their headers. Select files of one layout with a glob."
            )
        return dict.fromkeys(paths_by_layout, files.paths)

    def _validate_layouts(self, paths_by_layout: Mapping[Layout, Sequence[str]]) -> None:
        """Raise InputError unless all layouts have the same roles and, if one lacks a header, the same delimiter."""
        all_have_headers = all(layout.has_header for layout in paths_by_layout)
        first_layout = next(iter(paths_by_layout))
        first_names = first_layout.get_role_names(self.files.partitions)
        for layout, paths in paths_by_layout.items():
            names = layout.get_role_names(self.files.partitions)
            if unshared_roles := first_names.keys() ^ names.keys():
                role = min(unshared_roles)
                difference = f"only one has the {role} column '{(first_names | names)[role]}'"
            # Without a header, a different delimiter is the only sign of a file that does not contain data.
            elif not all_have_headers and layout.text_format.delimiter != first_layout.text_format.delimiter:
                difference = "each has a different delimiter"
            else:
                continue
            raise InputError(
                f"The files in {self.label} do not all have the same columns. "
                f"Of {paths_by_layout[first_layout][0]} and {paths[0]}, {difference}."
            )

    def _read_sample(self, path: str) -> tuple[Sequence[str], TextOptions]:
        """Return the first lines of `path` and the options that apply to them. A workbook is converted to CSV."""
        if not self.files.is_local:
            encoding = SPARK_ENCODINGS.get(self.codec, "utf-8")
            lines = self.workspace.engine.sources.read_first_lines(path, decoding.SAMPLE_LINE_COUNT, encoding)
        elif get_decompressed_suffix(path) in WORKBOOK_SUFFIXES:
            sheet_path = self.temporary_directory / f"sheet_{len(self.sheet_paths)}.csv"
            self.sheet_paths[path] = str(sheet_path)
            convert_workbook_to_csv(path, sheet_path, self.requested)
            return decoding.read_sample_lines(str(sheet_path), "utf-8"), TextOptions(",", self.options.header)
        else:
            lines = decoding.read_sample_lines(path, self.codec)
        if lines and "\0" in lines[0]:
            raise InputError(f"{path} is not {self.codec} text. {decoding.ENCODING_ADVICE}")
        return lines, self.options

    def _can_parse_without_copy(self, file_set: FileSet) -> bool:
        """Return whether the parser of a Spark cluster can read `file_set` unchanged."""
        local_paths = file_set.paths if self.files.is_local else ()
        if self.sheet_paths or any(map(SUFFIX_REQUIRING_COPY.search, local_paths)):
            return False
        if file_set.format == "json":
            return self.codec == "utf-8" and all(
                decoding.read_first_character(path, "utf-8") == "{" for path in local_paths
            )
        return self.codec in SPARK_ENCODINGS and not (local_paths and file_set.text_format.delimiter == " ")

    def _prepare_for_parser(self, file_set: FileSet) -> FileSet:
        """Return decoded copies of `file_set`, or the originals if the engine can read only those."""
        can_read_copies = self.files.is_local and self.workspace.engine.sources.can_read_temporary_files()
        if not can_read_copies and self._can_parse_without_copy(file_set):
            return replace(file_set, encoding=SPARK_ENCODINGS[self.codec], multiline=True)
        if not self.files.is_local:
            raise InputError(
                "Spark reads remote text only as utf-8, utf-16 or latin-1, and remote JSON only as utf-8. "
                "Copy the data to this machine."
            )
        return self._copy_files(file_set)

    def _copy_files(self, file_set: FileSet) -> FileSet:
        """Copy `file_set` to the temporary directory as UTF-8, keeping its partition directories."""
        text_format = file_set.text_format if file_set.format == "csv" else None
        column_count = len(file_set.columns) - SURPLUS_FIELD_COUNT
        # Line breaks inside fields are detected by counting quotes, which is unreliable with backslash escapes.
        is_multiline = file_set.text_format.escape != '"'
        copy_paths = []
        for path in file_set.paths:
            partition_directories = [name for name in path.removeprefix(file_set.root).split("/")[:-1] if "=" in name]
            copy_path = self.temporary_directory.joinpath(
                *partition_directories, f"copy_{len(self.original_paths)}.txt"
            )
            copy_path.parent.mkdir(parents=True, exist_ok=True)
            text_path, codec = (self.sheet_paths[path], "utf-8") if path in self.sheet_paths else (path, self.codec)
            is_multiline |= decoding.copy_as_utf8(text_path, codec, copy_path, text_format, column_count)
            self.original_paths[copy_path.name] = path
            copy_paths.append(copy_path.as_posix())
        return replace(file_set, root=self.temporary_directory.as_posix(), paths=copy_paths, multiline=is_multiline)

    def _open_table(self, file_set: FileSet) -> exp.Table:
        name, sources = self.workspace.create_unique_name("source"), self.workspace.engine.sources
        is_copy = file_set.root == self.temporary_directory.as_posix()
        if is_copy and not sources.can_parse_local_text():
            file_set = local_files.convert_to_parquet(file_set, self.temporary_directory / f"{name}.parquet")
        return sources.open_files(name, file_set).name


def _trim_field(expression: exp.Expr) -> exp.Expr:
    return dialect.build_expression(
        "nullif(trim(:padding from :field), '')", padding=exp.convert(PADDING), field=expression
    )


def _is_complete_header(line: str, layout: Layout) -> bool:
    """Return whether `line` is the entire header of `layout`, so that any file that starts with it has that layout."""
    names = layout.column_names
    return layout.header_rows == (names,) and parse_rows([line], layout.text_format) == [list(names)]
