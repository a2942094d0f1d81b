# The hooks use the tools of the development environment. See CONTRIBUTING.md.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^ssnm_sql/
        pass_filenames: false
      - id: import-linter
        name: import contracts
        entry: .venv/bin/lint-imports
        language: system
        files: ^(ssnm_sql/|pyproject\.toml)
        pass_filenames: false
