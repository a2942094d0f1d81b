"""Edits the templates of sql/ as an analyst would, in a copy."""

import shutil

from ssnm_sql.templating import query as templates
from support.harness import ROOT

CACHED_FUNCTIONS = (templates.list_template_files, templates.read_declaration, templates._create_environment)


def clear_template_caches():
    for function in CACHED_FUNCTIONS:
        function.cache_clear()


class TemplateEditor:
    """Makes ssnm-sql read a copy of sql/ in `directory`."""

    def __init__(self, directory, monkeypatch):
        shutil.copytree(ROOT / "sql", directory / "sql")
        monkeypatch.setattr(
            templates, "get_shipped_directory", lambda name: (directory if name == "sql" else ROOT) / name
        )
        clear_template_caches()

    def replace_text(self, name, old, new):
        """Replace `old` with `new` in the template `name`."""
        path = templates.list_template_files()[name]
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        clear_template_caches()
