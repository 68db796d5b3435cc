"""A second run judges only what has changed, and a bad cache changes nothing."""

import pytest

from derive.proofreading.judge import steps

NOTES = "Let $f(x) = x^3$.\nThen $f'(x) = 2x^2$.\n\n# Next\n\n$(a+b)^2 = a^2 + 2ab + b^2$, so $g'(t) = 2t$."


@pytest.fixture
def judged(monkeypatch):
    tasks, judge = [], steps.judge
    monkeypatch.setattr(steps, "judge", lambda task: tasks.append(task) or judge(task))
    return tasks


def test_a_second_run_gives_the_same_findings_and_judges_nothing(read, judged):
    cold = read(NOTES)
    judged.clear()
    assert (read(NOTES), judged) == (cold, [])


def test_moved_lines_keep_their_verdicts_and_get_new_places(read, judged):
    read(NOTES)
    judged.clear()
    alarm = read("A new line.\n\n" + NOTES)[0]
    assert (alarm.line, alarm.used, judged) == (4, ("f(x) = x^3 (line 3)",), [])


def test_an_edited_definition_is_felt_by_what_rests_on_it_alone(read, judged):
    read(NOTES)
    judged.clear()
    assert read(NOTES.replace("= x^3", r"= \frac23 x^3"))[0].status == "proved"
    assert [each.sides[0].text for each in judged] == ["f(x)", "f'(x)"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: b"",
        lambda old: old[:-9],
        lambda old: old.replace(b"refuted", b"proved"),
        lambda old: b"\xff\n[",
    ],
    ids=["empty", "cut", "altered", "noise"],
)
def test_a_damaged_cache_changes_nothing(read, cache_folder, damage):
    cold = read(NOTES)
    (stored,) = cache_folder.glob("bayes-derive/verdicts/*")
    stored.write_bytes(damage(stored.read_bytes()))
    assert read(NOTES) == cold


def test_a_cache_that_cannot_be_written_changes_nothing(read, cache_folder):
    (cache_folder / "bayes-derive").write_text("a file, where the folder should be")
    assert [each.status for each in read(NOTES)] == ["refuted", "proved", "unchecked"]
