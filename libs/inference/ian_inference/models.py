"""Which models this process uses. Its services share one copy of each."""

from functools import cache
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field, SecretStr

from ian_common.settings import FromEnvironment
from ian_inference.embedding import EmbeddingModel, Profile
from ian_inference.hosted_model import HostedModel
from ian_inference.llm import OPENAI_URL
from ian_inference.local_model import LocalModel
from ian_inference.transformer import LazyTransformer

_SHORT_NAMES = {
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "openai": "text-embedding-3-small",
}
_E5 = Profile(related=0.4, alike=0.58, query_prefix="query: ", passage_prefix="passage: ")


class ModelSettings(FromEnvironment):
    embedding_model: str = "intfloat/e5-small-v2"
    embedding_url: str | None = Field(None, pattern=r"^https?://[^/\s]+")
    embedding_api_key: SecretStr | None = None
    openai_api_key: SecretStr | None = None
    embedding_floor: float | None = Field(None, ge=0, le=1)
    embedding_niceness: int = Field(10, ge=0, le=19)
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    models_dir: Path = user_cache_path("ianagents") / "models"


SETTINGS = ModelSettings.load()


@cache
def embedding_model() -> EmbeddingModel | None:
    """None when it is turned off. Nothing is fetched or loaded until it is used."""
    if SETTINGS.embedding_model == "off":
        return None
    name = _SHORT_NAMES.get(SETTINGS.embedding_model, SETTINGS.embedding_model)
    profile = _E5 if "e5" in Path(name).name.split("-") else Profile()
    if SETTINGS.embedding_floor is not None:
        profile = profile._replace(related=SETTINGS.embedding_floor)
    if SETTINGS.embedding_url or name.startswith("text-embedding-"):
        url = (SETTINGS.embedding_url or OPENAI_URL).rstrip("/")
        key = SETTINGS.embedding_api_key or (SETTINGS.openai_api_key if url == OPENAI_URL else None)
        return HostedModel(name, url, key.get_secret_value() if key else None, profile)
    transformer = LazyTransformer(name, SETTINGS.models_dir, "IANAGENTS_EMBEDDING_MODEL")
    return LocalModel(transformer, profile, SETTINGS.embedding_niceness)


@cache
def rerank_model() -> LazyTransformer | None:
    """A cross-encoder, which scores a query and a passage together."""
    if SETTINGS.rerank_model == "off":
        return None
    return LazyTransformer(SETTINGS.rerank_model, SETTINGS.models_dir, "IANAGENTS_RERANK_MODEL")
