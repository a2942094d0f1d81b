"""The entry point of `python -m ssnm_sql`, and the script for spark-submit."""

from ssnm_sql.cli import main

if __name__ == "__main__":
    main()
