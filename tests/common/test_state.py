from ian_common.log.state import State


def test_asking_for_subjects_of_any_type_notes_every_miss_at_once():
    state = State()
    state.loaded_subjects |= {"known": "a subject", "absent": None}
    assert state.subjects(object, ["known", "absent", "a", "b"]) == ["a subject"]
    assert state.missed_subjects == {"a", "b"}
