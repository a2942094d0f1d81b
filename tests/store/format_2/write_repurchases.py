"""Generates repurchases.zip: run this file with commit 1e19fb3 on PYTHONPATH."""

import random
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import ssnm_sql

FIXTURE_DIRECTORY = Path(__file__).resolve().parent


def write_fixture():
    """Write an input with repeat purchases, and the --output directory of its run with --only-seen."""
    generator, lines = random.Random(1), ["user_id,item_id,timestamp"]
    for user in range(12):
        for day in (1, 8, 15, 22):
            items = [item for item in range(6) if generator.random() < 0.8 / (item + 1)]
            lines += [f"u{user},i{item},2024-03-{day:02}" for item in items]
    with TemporaryDirectory() as directory, chdir(directory):
        Path("purchases.csv").write_text("\n".join(lines) + "\n")
        ssnm_sql.run("purchases.csv", only_seen=True, output="output")
        shutil.make_archive(str(FIXTURE_DIRECTORY / "repurchases"), "zip", ".")


if __name__ == "__main__":
    write_fixture()
