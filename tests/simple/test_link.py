from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ian_common.errors import Invalid
from ian_memory.simple.link import parameters


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("key=K&action=save&chain=x&content=Hi", {"k": "K", "a": "save", "c": "x", "m": "Hi"}),
        ("c=x&amp;a=read&amp;amp;n=5", {"c": "x", "a": "read", "n": "5"}),
        ("?C=x&&A=read&", {"c": "x", "a": "read"}),
        ("m=R&D+and+a+&&+b&t=Plan", {"m": "R&D and a && b", "t": "Plan"}),
        ("m=100%+sure,+x=1;+ok?", {"m": "100% sure, x=1; ok?"}),
        ("m=Done.&n=20).", {"m": "Done.", "n": "20"}),
        ("a=read&utm_source=chatgpt.com&_=17", {"a": "read"}),
        ("t=&tags=&a=read&a=read", {"a": "read"}),
        ("tags=a,b&tag=c", {"tags": "a,b,c"}),
        ("thought_signature=ab+c/d==", {"thought_signature": "ab+c/d=="}),
        ("peer=", {"peer": ""}),
    ],
)
def test_links_are_read_as_they_were_meant(query, expected):
    assert parameters(query.encode()) == expected


@pytest.mark.parametrize(
    ("query", "field", "advice"),
    [
        ("m=Hi&tgas=a", "tgas", "Did you mean tags?"),
        ("m=See+http://x/?y=1&zoom=2", "zoom", "%26"),
        ("c=mine&m=See+http://x/?y=1&c=2", "c", "%26"),
    ],
)
def test_a_link_that_would_lose_text_is_refused(query, field, advice):
    with pytest.raises(Invalid) as caught:
        parameters(query.encode())
    assert caught.value.details["field"] == field and advice in caught.value.message


@given(st.text(min_size=1), st.sampled_from([quote, quote_plus]))
def test_escaped_text_arrives_exactly(text, escape):
    assert parameters(f"c=x&m={escape(text)}&t=Plan".encode())["m"] == text
