"""What a caller is told when a language model gives no usable answer.

An endpoint's own error text is never passed on, because it may quote the server's key.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ian_common.errors import Throttled, UpstreamFailed

_DEFAULT_WAIT_SECONDS = 5
_MAX_REASON_CHARACTERS = 500
_CHECK_KEY = "Check the key: the request's, the account's or IANAGENTS_LLM_API_KEY."
_ADVICE = {
    400: "The text may be too long for the model, or it may lack structured output.",
    401: _CHECK_KEY,
    403: _CHECK_KEY,
    404: "Check IANAGENTS_LLM_URL and IANAGENTS_LLM_MODEL.",
}


def refused(reason: str = "") -> UpstreamFailed:
    reason = reason[:_MAX_REASON_CHARACTERS].encode(errors="replace").decode()
    return UpstreamFailed(f"The language model declined. {reason}".strip(), code="llm_refused")


def cut_off() -> UpstreamFailed:
    return UpstreamFailed(
        "The language model's answer was cut off. Try again, with less text.", code="llm_cut_off"
    )


def malformed() -> UpstreamFailed:
    return UpstreamFailed(
        "The language model's answer was not in the form asked for. Try again, or set "
        "IANAGENTS_LLM_MODEL to a model with structured output.",
        code="llm_malformed",
    )


@contextmanager
def explained() -> Iterator[None]:
    """Turns whatever a call of the `openai` package raises into a `Refusal`."""
    import openai

    try:
        yield
    except openai.LengthFinishReasonError:
        raise cut_off() from None
    except openai.ContentFilterFinishReasonError:
        raise refused() from None
    except openai.RateLimitError as error:
        wait = error.response.headers.get("retry-after", "")
        raise Throttled(
            "The language model's endpoint is limiting this key, or its quota is spent.",
            code="llm_rate_limited",
            retry_after=int(wait) if wait.isdecimal() else _DEFAULT_WAIT_SECONDS,
        ) from None
    except openai.APIStatusError as error:
        advice = _ADVICE.get(error.status_code, "Try again shortly.")
        raise UpstreamFailed(
            f"The language model's endpoint answered {error.status_code}. {advice}",
            code="llm_failed",
        ) from None
    except (openai.APITimeoutError, TimeoutError):
        raise UpstreamFailed(
            "The language model did not answer within IANAGENTS_LLM_TIMEOUT_SECONDS.",
            code="llm_timed_out",
        ) from None
    except openai.APIError:
        raise UpstreamFailed(
            "The language model's endpoint could not be reached, or broke off. "
            "Check IANAGENTS_LLM_URL.",
            code="llm_failed",
        ) from None
    except (ValueError, TypeError, AttributeError, IndexError):
        # The package does not validate a reply, so a wrong one fails wherever it is first used.
        raise malformed() from None
