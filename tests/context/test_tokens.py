import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_memory.context import tokens

# The most that cl100k_base, o200k_base and the tokenizers of Claude 2 and DeepSeek count.
MEASURED = {
    "Never deploy on a Friday without a rollback plan.": 11,
    "Bye for now!": 5,
    "Datenbankmigrationen laufen vor der Veröffentlichung.": 16,
    "Ngiyabonga kakhulu ngosizo lwakho namuhla.": 19,
    "Пароли меняются каждые девяносто дней.": 22,
    "春天来了，花园里开满了花": 17,
    "金曜日にはデプロイしないでください": 16,
    "금요일에는 배포하지 마세요": 15,
    "لا تنشر يوم الجمعة": 16,
    "शुक्रवार को तैनाती न करें": 26,
    "อย่าติดตั้งในวันศุกร์": 38,
    "ሰላም ለዓለም": 22,
    "🎉🫠🚀": 9,
    "9f86d081884c7d659a2feaa0c55ad015": 20,
    "if (x[i] != 0) { y += 2.5e-3; }": 21,
}


@pytest.mark.parametrize("text", MEASURED)
def test_the_estimate_is_no_less_than_real_tokenizers_count(text):
    assert tokens.estimate(text) >= MEASURED[text]


def test_plain_english_is_counted_closely():
    text = "She said that they would move the meeting to next week, because the customer is away."
    assert 18 <= tokens.estimate(text) <= 18 * 1.3


WORDS = st.sampled_from([" should", " Should", " development", "é", "s", "\n"])
TEXTS = st.text() | st.lists(WORDS).map("".join)


@given(TEXTS, TEXTS, st.integers(0, 60))
def test_lines_add_up_and_fits_agrees_with_the_estimate(first, second, limit):
    whole = f"{first}\n{second}"
    assert tokens.estimate(whole) == tokens.estimate(f"{first}\n") + tokens.estimate(second)
    assert tokens.fits(whole, limit) == (tokens.estimate(whole) <= limit)
    assert len(whole.encode()) <= tokens.MAX_BYTES_EACH * tokens.estimate(whole)
