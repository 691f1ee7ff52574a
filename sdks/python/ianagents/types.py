"""The shapes of replies, and of the parts of requests. At run time they are plain dictionaries."""

from ianagents.generated.types import *  # noqa: F403
