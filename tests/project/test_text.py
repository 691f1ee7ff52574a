import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_memory.project.diffs import word_diff
from ian_memory.project.names import Names

TEXTS = st.text("ab .\n花é\u0301", max_size=20)


@given(TEXTS, TEXTS)
def test_a_diff_spells_both_of_its_texts(before, after):
    spans = word_diff(before, after)
    assert "".join(span.text for span in spans if span.op != "insert") == before
    assert "".join(span.text for span in spans if span.op != "delete") == after


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("她在北京工作", "她在南京工作", ["北", "南"]),
        ("वह किताब है", "वह किसान है", ["किताब", "किसान"]),
        ("a, " * 5000 + "old" + ", b" * 5000, "a, " * 5000 + "new" + ", b" * 5000, ["old", "new"]),
    ],
    ids=["unspaced", "vowel signs", "long"],
)
def test_a_diff_marks_whole_words_and_no_more(before, after, changed):
    assert [span.text for span in word_diff(before, after) if span.op != "equal"] == changed


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("Zoë", "Zoe\u0308 owes 10² for ½ a ﬁg.", "[erased] owes 10² for ½ a ﬁg."),
        ("O'Neil Jr", "Ｏ’Ne\u200bil\n jr, O'Neil Jrs", "[erased], O'Neil Jrs"),
        ("Erased", "[erased] and Erased", "[erased] and [erased]"),
    ],
)
def test_cutting_a_name_leaves_the_rest_as_it_was_written(name, text, kept):
    assert Names([name]).cut_from(text) == kept
