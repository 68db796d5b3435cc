"""No command loses a file, leaks one, or lets one drive the terminal."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import derive.cli
import numeric.cli
from derive.files.outputs import HTML, write
from derive.files.text import decode
from derive.writing import sync

posix = pytest.mark.skipif(sys.platform != "linux", reason="it needs signals, links and /proc")
MARKERS = "<!-- derive: formula bernoulli.mle -->\n<!-- derive: end -->\n"
TABLE = "name,x,y\n\x1b[2Ja,1,≤5\nb,2,>5\nc,3,≤5\nd,4,>5\n"
FIT = ["fit", "t.csv", "--target", "y"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(TABLE, "utf-8")
    Path("b.md").write_text("Nothing to check.")


def run(*arguments):
    main = numeric.cli.main if arguments[0] in ("fit", "predict") else derive.cli.main
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["check", "b.md", "--report"], "a.md"),
        ([*FIT, "--save"], "d.csv"),
        ([*FIT, "--save"], "other.json"),
        ([*FIT, "--plot"], "lecture.pdf"),
        (["predict", "model.json", "t.csv", "--out"], "d.csv"),
    ],
)
def test_an_output_replaces_only_its_own_kind(arguments, name):
    run(*FIT, "--save", "model.json")
    mine = {".json": '{"format": "mine"}', ".pdf": "%PDF-1.5"}.get(Path(name).suffix, "my work")
    Path(name).write_text(mine)
    result = run(*arguments, name)
    assert (result.exit_code, Path(name).read_text()) == (2, mine)
    assert f"cannot write {name}: it exists, and is not" in result.stderr
    Path(name).write_text("")
    assert [run(*arguments, name).exit_code for _ in range(2)] == [0, 0]
    assert Path(name).stat().st_size


def test_a_report_never_replaces_an_input():
    Path("main.tex").write_text(r"\input{ch}")
    Path("ch.tex").write_text("")
    assert "a file that is being checked" in run("check", "main.tex", "--report", "ch.tex").stderr
    assert Path("ch.tex").read_text() == ""


def test_the_book_leaves_a_site_alone():
    from derive.writing.page import write_page

    Path("index.html").write_text("<!doctype html><p>My course")
    with pytest.raises(FileExistsError, match="is not a page of the book"):
        write_page(Path(), "index", "en", "Title", [])
    assert [write_page(Path("book"), "index", "en", "Title", []).exists() for _ in range(2)] == [True, True]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("split", [str, lambda text: text.splitlines(keepends=True)])
def test_a_notebook_is_filled_and_otherwise_kept(indent, split):
    def notebook(text):
        cells = [
            {"cell_type": "code", "source": split(MARKERS), "outputs": [{"source": "]"}]},
            {"source": split(text), "cell_type": "markdown", "metadata": {"source": 1.0}},
        ]
        return (
            json.dumps({"metadata": {"cells": []}, "cells": cells}, indent=indent, ensure_ascii=False) + "\n"
        )

    Path("n.md").write_text(f"Élan\n{MARKERS}", "utf-8")
    Path("n.ipynb").write_text(notebook(f"Élan\n{MARKERS}"), "utf-8")
    assert "n.ipynb:cell 2:2: bernoulli.mle updated" in run("sync", "n.md", "n.ipynb").stdout
    assert Path("n.ipynb").read_text("utf-8") == notebook(Path("n.md").read_text("utf-8"))
    assert run("sync", "--check", "n.ipynb").exit_code == 0


def test_an_edit_made_while_sync_runs_is_kept(monkeypatch):
    Path("n.md").write_text(MARKERS)
    filling, edits = sync._filling, ["A new paragraph.\n"]

    def meanwhile(*arguments):
        if edits:
            Path("n.md").write_text(MARKERS + edits.pop())
        return filling(*arguments)

    monkeypatch.setattr(sync, "_filling", meanwhile)
    assert run("sync", "n.md").exit_code == 0
    assert r"\hat" in Path("n.md").read_text() and Path("n.md").read_text().endswith("A new paragraph.\n")


@pytest.mark.parametrize("sign", "≈×²")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_one_sign_is_enough_for_unicode(sign, encoding):
    raw = f"So $1/3 {sign} 0.5$.".encode(encoding)
    found = decode(raw)
    assert (found.text, found.mark + found.text.encode(found.encoding)) == (f"So $1/3 {sign} 0.5$.", raw)


def test_documents_in_another_encoding():
    Path("n.md").write_bytes(f"Оценка ђЃ\n{MARKERS}".encode("cp1251"))
    assert "--encoding" in run("check", "n.md").stderr
    assert run("sync", "n.md", "--encoding", "cp1251").exit_code == 0
    assert Path("n.md").read_text("cp1251").startswith("Оценка")
    assert run("check", "n.md", "--encoding", "cp1251").exit_code == 0


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_draft_is_as_private_as_its_target(monkeypatch, mode):
    Path("r.html").touch(mode)
    modes = []
    monkeypatch.setattr(os, "fsync", lambda file: modes.append(os.fstat(file).st_mode & 0o777))
    write(Path("r.html"), "<html>", HTML)
    assert modes == [mode] == [Path("r.html").stat().st_mode & 0o777]


@posix
def test_a_signal_leaves_no_draft():
    program = (
        "import os, pathlib; from derive.files.outputs import HTML, write\n"
        "os.fsync = lambda file: os.kill(os.getpid(), 15)\n"
        "write(pathlib.Path('r.html'), '<html>', HTML)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGTERM
    assert sorted(os.listdir()) == ["b.md", "t.csv"]


@posix
@pytest.mark.skipif(os.cpu_count() == 1, reason="one core needs no workers")
def test_workers_end_with_their_parent():
    program = (
        "import os, time; from derive.proofreading.judge import steps\n"
        "from derive.proofreading.report import work\n"
        "def judge(task): print(os.getpid(), flush=True); time.sleep(100)\n"
        "steps.judge = judge; list(work._on_all_cores(range(100), may_spawn=False))"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        parent.terminate()
        start = time.monotonic()
        parent.stdout.read()  # until no worker holds the pipe
    assert time.monotonic() - start < 90


@posix
def test_a_link_is_followed_only_within_the_project():
    Path("secret.txt").write_text("$1 + 1 = 3$")
    for name in ("project/.git", "project/doc"):
        Path(name).mkdir(parents=True)
    Path("project/own.txt").write_text("$1 + 1 = 2$")
    Path("project/doc/in.md").symlink_to("../own.txt")
    Path("project/doc/out.md").symlink_to("../../secret.txt")
    result = run("check", "project/doc")
    assert "1 claim: 0 refuted" in result.stdout and "out.md is not read" in result.stderr
    for command in ("check", "sync"):
        assert "a link out of the project" in run(command, "project/doc/out.md").stderr


@posix
def test_control_characters_do_not_reach_a_terminal():
    import pty

    run(*FIT, "--save", "model.json")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "numeric", "predict", "model.json", "t.csv", "--keep", "name"]
    subprocess.run(command, stdout=terminal, check=True)
    shown = os.read(screen, 10_000)
    os.close(screen), os.close(terminal)
    assert rb"\x1b[2Ja" in shown and b"\x1b" not in shown
    for command in ("check", "sync", "fit"):
        assert "\x07" not in run(command, "\x07.md", *["--target", "y"] * (command == "fit")).output


@posix
def test_outputs_that_cannot_take_the_result():
    command = [sys.executable, "-m", "numeric", *FIT]
    narrow = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (narrow.returncode, rb"\u22645" in narrow.stdout) == (0, True)
    with open("/dev/full", "w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith("Error: cannot write the result: No space left on device\n")


@pytest.mark.parametrize("is_asked", [False, True])
def test_the_plugin_is_idle_and_leaves_a_users_derive_alone(is_asked):
    Path("derive.py").write_text("MINE = 1")
    Path("test_mine.py").write_text(
        f"import sys, derive\ndef test(): assert derive.MINE and ('lark' in sys.modules) == {is_asked}"
    )
    command = [sys.executable, "-m", "pytest", "-p", "pytest_derive", *["--derive-docs"] * is_asked]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    assert f" {1 + is_asked} passed in" in result.stdout
