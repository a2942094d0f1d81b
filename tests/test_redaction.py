"""No error, log, record or rendered script contains a secret or a terminal control character."""

import logging
import pkgutil
import subprocess
import sys
import time
import traceback
from importlib import import_module

import pytest
from support.harness import SAMPLE, SMALL, run_cli

import ssnm_sql
from ssnm_sql import EngineError, SsnmError, redaction
from ssnm_sql.engines.duckdb.engine import DuckDBEngine
from ssnm_sql.engines.spark.log import redirect_child_output

PASSWORD = "left@mid/dle+right"


@pytest.fixture(autouse=True)
def empty_secret_registry(monkeypatch):
    monkeypatch.setattr(redaction, "_registered_secrets", set())


def assert_no_password(text):
    assert not [fragment for fragment in ("left", "mid/", "dle", "+right") if fragment in text], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Cannot list s3a://key:{PASSWORD}@shop/a.csv.", "Cannot list s3a://***@shop/a.csv."),
        ("'redis://:pw@one:6379' or 'ftp://me:pw@two/x'", "'redis://***@one:6379' or 'ftp://***@two/x'"),
        ("wasbs://box@shop/a?sv=1&sig=abc%3D.", "wasbs://box@shop/a?sv=1&sig=***."),
        ("https://shop/a?X-Amz-Signature=abc&b=1", "https://shop/a?X-Amz-Signature=***&b=1"),
        ("sc://host:443/;token=abc;use_ssl=true", "sc://host:443/;token=***;use_ssl=true"),
        ("hdfs://host:8020/home/me@shop/part-?.csv", None),
        ("where token = 'a' and page like 'https://shop/a?design=b%'", None),
    ],
)
def test_url_credentials_and_secret_parameters_are_masked(text, expected):
    assert redaction.redact_secrets(text) == (expected or text)


@pytest.mark.parametrize(
    "flags",
    [
        ["--conf", f"fs.s3a.secret.key={PASSWORD}", "--conf", "threads"],
        ["--conf", f"my.setting={PASSWORD}", "--conf", "threads"],
        ["--conf", f"fs.s3a.secret.key:{PASSWORD}"],
        ["--conf", "fs.s3a.secret.key", PASSWORD],
        [f"fs.s3a.secret.key={PASSWORD}"],
        ["--items", f"s3a://key:{PASSWORD} and spaces@shop/items.csv"],
    ],
)
def test_usage_error_omits_password(flags, tmp_path):
    process = run_cli("run", SAMPLE, *flags, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (2, "")
    assert_no_password(process.stderr)


@pytest.mark.parametrize("error_class", [EngineError, ValueError])
def test_password_in_engine_error_is_masked(duckdb_engine, monkeypatch, caplog, error_class):
    def raise_with_password(self, *arguments, **options):
        logging.getLogger("ssnm_sql.sql").debug("login with %s", PASSWORD)
        raise error_class(f"{PASSWORD} is rejected") from OSError(f"bad login {PASSWORD}")

    monkeypatch.setattr(DuckDBEngine, "create_work_table", raise_with_password)
    config = duckdb_engine.write_file("nightly.toml", f"conf.http_proxy_password = '{PASSWORD}'")
    with caplog.at_level(logging.DEBUG, "ssnm_sql"), pytest.raises(Exception, match=r"\*\*\* is rejected") as raised:
        duckdb_engine.run(SMALL, config=config)
    stored_error = duckdb_engine.call_api("runs").runs[0].error
    assert "is rejected" in stored_error
    assert "login with" in caplog.text
    assert_no_password(
        "".join([*traceback.format_exception(raised.value), stored_error, caplog.text]).replace("middle", "")
    )


def test_password_in_input_uri_is_masked(spark):
    """The file system of this URI is the local one, so Spark opens no connection."""
    source = f"file://me:{PASSWORD}@localhost{spark.create_source(SMALL)}"
    with pytest.raises(SsnmError, match=r"\*\*\*@") as raised:
        spark.run(source)
    assert_no_password("".join(traceback.format_exception(raised.value)))


def test_credentials_provider_setting_is_not_masked():
    redaction.register_secrets({"fs.s3a.aws.credentials.provider": "com.shop.Vault", "fs.s3a.secret.key": "sesame"})
    assert redaction.redact_secrets("com.shop.Vault rejects sesame") == "com.shop.Vault rejects ***"


def test_run_record_and_rendered_sql_are_redacted(duckdb_engine):
    options = {"where": f"item_id <> 'ftp://me:{PASSWORD}@shop/a'"}
    record = duckdb_engine.run(SMALL, **options).record
    script = "\n".join(ssnm_sql.render(duckdb_engine.create_source(SMALL), **options))
    for text in (script, record.to_json(), duckdb_engine.call_api("runs").runs[0].to_json()):
        assert "ftp://***@shop/a" in text
        assert "mid/dle" not in text


def test_jvm_log_is_redacted(tmp_path):
    with redirect_child_output(log := tmp_path / "spark.log"):
        subprocess.run([sys.executable, "-c", f"print('WARN s3a://key:{PASSWORD}@shop')"], check=True)
    for _ in range(100):
        if log.read_text():
            break
        time.sleep(0.05)
    assert log.read_text() == "WARN s3a://***@shop\n"


def test_every_logger_has_redaction_filter():
    for module in pkgutil.walk_packages(ssnm_sql.__path__, "ssnm_sql."):
        import_module(module.name)
    assert {name for name in logging.root.manager.loggerDict if name.startswith("ssnm_sql")} == {
        *redaction.LOGGER_NAMES
    }


def test_control_characters_in_header_are_escaped(duckdb_engine):
    source = duckdb_engine.write_file("escape_codes.csv", "user_id,item_id,\x1b]0;owned\x07\nu1,A,1\n")
    process = run_cli("run", source, "--value-col", "stars", "--verbose", cwd=duckdb_engine.directory)
    assert process.returncode == 2
    assert r"\x1b]0;owned\x07" in process.stderr
    assert "\x1b" not in process.stderr
