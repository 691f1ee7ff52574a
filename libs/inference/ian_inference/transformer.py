"""A model that runs in this process, fetched and loaded when it is first wanted."""

import asyncio
import logging
import os
import sys
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from ian_inference.embedding import ModelUnavailable, Vectors
from ian_inference.products import multiplier
from ian_inference.sessions import open_session

logger = logging.getLogger(__name__)

# Raise it when `preparation` changes what it writes.
_LAYOUT = 1
_MAX_TOKENS = 512
# Requests wait this long after a first download begins, and then go on without the model.
_PATIENCE_SECONDS = 10
_RETRY_SECONDS = 60


class Transformer:
    """Takes one text at a time, so that a result never depends on what shared its batch."""

    def __init__(self, folder: Path) -> None:
        import tokenizers

        tokenizers.set_max_threads(1)
        tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = open_session(folder / "model.onnx")
        multiplier()
        self._inputs = [each.name for each in self._session.get_inputs()]

    def run(self, text: str | tuple[str, str]) -> Vectors:
        encoding = self._tokenizer.encode(text)
        offered = {
            "input_ids": encoding.ids,
            "token_type_ids": encoding.type_ids,
            "attention_mask": encoding.attention_mask,
            "position_ids": range(len(encoding)),
        }
        inputs = {name: np.array([offered[name]], np.int64) for name in self._inputs}
        output: Vectors = self._session.run(None, inputs)[0][0]
        return output

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))


class LazyTransformer:
    def __init__(self, model: str, models_folder: Path, setting: str) -> None:
        """`model` is a folder or a name on the model hub, given by `setting`."""
        self.name = _name_of(model)
        self._model, self._setting = model, setting
        self._folder = models_folder / sha256(f"{_LAYOUT} {self.name}".encode()).hexdigest()[:16]
        self._loading: asyncio.Task[Transformer | str] | None = None
        self._began = 0.0

    async def get(self, in_a_hurry: bool) -> Transformer:
        if self._loading is None or self._is_due_a_retry(self._loading):
            self._loading, self._began = asyncio.create_task(self._load()), time.monotonic()
        loading = self._loading
        if in_a_hurry and not loading.done() and not self._folder.is_dir():
            await asyncio.wait(
                [loading], timeout=self._began + _PATIENCE_SECONDS - time.monotonic()
            )
            if not loading.done():
                raise ModelUnavailable("The model is still being downloaded.", retry_after=10)
        loaded = await asyncio.shield(loading)
        if isinstance(loaded, str):
            raise ModelUnavailable(loaded, retry_after=_RETRY_SECONDS)
        return loaded

    def _is_due_a_retry(self, loading: asyncio.Task[Transformer | str]) -> bool:
        has_failed = loading.done() and isinstance(loading.result(), str)
        return has_failed and time.monotonic() > self._began + _RETRY_SECONDS

    async def _load(self) -> Transformer | str:
        """The model, or what to tell callers instead."""
        try:
            if not self._folder.is_dir():
                await self._prepare()
            return await asyncio.to_thread(Transformer, self._folder)
        except Exception as error:
            logger.warning("Cannot load the model %s into %s: %s", self._model, self._folder, error)
            return f"The model of {self._setting} could not be loaded. The server's log says why."

    async def _prepare(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "ian_inference.preparation", self._model, self._folder),
            stderr=asyncio.subprocess.PIPE,
            env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"},
        )
        try:
            _, complaints = await process.communicate()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            raise OSError(complaints.decode(errors="replace").strip().rpartition("\n")[2])


def _name_of(model: str) -> str:
    """Other weights in the same folder are another model."""
    digest = sha256()
    for name in ("model.safetensors", "onnx/model.onnx"):
        if (weights := Path(model, name)).is_file():
            with weights.open("rb") as file:
                file.seek(weights.stat().st_size // 2)
                digest.update(file.read(2**20))
            return f"{Path(model).name}@{digest.hexdigest()[:12]}"
    return model
