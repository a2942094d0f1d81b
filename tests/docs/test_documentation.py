"""The commands and programs in the README and in docs/ work as written."""

import json
import re
import shlex
import shutil

import pytest
from support.cli import call_main
from support.harness import ROOT, SAMPLE

from ssnm_sql.commands.registry import COMMANDS
from ssnm_sql.config.options import Trait, format_flag, get_options


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """A function that runs a command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: call_main(capsys, *arguments)


@pytest.mark.parametrize(
    "page",
    ["README.md", *(pytest.param(page, marks=pytest.mark.slow) for page in ("docs/evaluation.md", "docs/usage.md"))],
)
def test_documented_examples_run_on_sample(cli, tmp_path, page):
    shutil.copytree(SAMPLE.parent, tmp_path / "warehouse/sample")
    text = (ROOT / page).read_text().replace("\\\n", " ")
    examples = re.findall(r"(?m)^(?:.* && )?(?:\S*/)?ssnm-sql (.*warehouse/sample.*)$", text)
    assert examples
    for line in examples:
        if "spark" not in line:
            status, _, stderr = cli(*shlex.split(line, comments=True))
            assert status == 0, stderr
    for program in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        if "spark" not in program:
            exec(program, {})


@pytest.mark.slow
def test_documented_examples_and_first_user_run_publish_without_accept_drop(cli, tmp_path):
    shutil.copytree(SAMPLE.parent, tmp_path / "warehouse/sample")
    (tmp_path / "shop.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/shop.md").read_text())[1])
    # In the order of the README's table of pages.
    pages = ["README.md", *re.findall(r"(?m)^\| \[.*?\]\((docs/.*?)\)", (ROOT / "README.md").read_text())]
    text = "".join((ROOT / page).read_text() for page in pages).replace("\\\n", " ")
    pattern = r"(?m)^(?:.* && )?(?:\S*/)?ssnm-sql ((?:run|recommend|predict|tune .*--save) .*)$"
    examples = [line for line in re.findall(pattern, text) if "spark" not in line]
    assert len(examples) >= 12
    rows = [f"{customer},{product}" for customer in range(6) for product in range(20, 24) if (customer + product) % 4]
    (tmp_path / "orders.csv").write_text("\n".join(["customer,product", *rows]))
    for line in [*examples, "run --input orders.csv", "run --input orders.csv --output out"]:
        assert "--accept-drop" not in line
        status, _, stderr = cli(*shlex.split(line, comments=True))
        assert status == 0, (line, stderr)


@pytest.mark.slow
def test_shop_cookbook_produces_six_lists(cli, tmp_path):
    shutil.copytree(SAMPLE.parent, tmp_path / "warehouse/sample")
    text = (ROOT / "docs/shop.md").read_text()
    (tmp_path / "shop.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", text)[1])
    lists = []
    for line in re.findall(r"(?m)^ssnm-sql (.*)$", text):
        status, stdout, stderr = cli(*shlex.split(line), "--json")
        assert status == 0, stderr
        if line.startswith("show"):
            lists.append([row.get("similar_item_id") or row["item_id"] for row in json.loads(stdout)["rows"]])
    similar, together, email, repurchases, basket, new = lists
    assert not [item for item_ids in lists for item in item_ids if item == "postage" or item.endswith("-7")]
    assert all(item.startswith("coffee") for item in (*similar[:3], *new))
    assert sum(item.startswith("coffee") for item in together) == 2
    events = [line.split(",") for line in SAMPLE.with_name("events.csv").read_text().splitlines()]
    bought = {item for user, item, action, *_ in events if (user, action) == ("u2", "buy")}
    assert set(repurchases) <= bought
    assert (len(email), bought & set(email)) == (6, set())
    assert {item.partition("-")[0] for item in basket} == {"coffee", "baking"}


def test_python_page_examples_run(tmp_path, monkeypatch):
    shutil.copytree(SAMPLE.parent, tmp_path / "warehouse/sample")
    monkeypatch.chdir(tmp_path)
    programs = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    namespace = {}
    exec("".join(program for program in programs if "spark" not in program), namespace)
    assert len(namespace["run"].recommendations) > 0


def test_docs_mention_every_option():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    options = {
        name
        for command in COMMANDS
        for name, option in get_options(command.settings_class).items()
        if Trait.API_ONLY not in option.traits
    }
    assert [name for name in sorted(options) if not re.search(rf"{format_flag(name)}(?![\w-])", docs)] == []
