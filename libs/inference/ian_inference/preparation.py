"""Fetches a model and makes it ready to run: `python -m ian_inference.preparation MODEL FOLDER`.

It is a program so that its memory is given back, and a download never holds up a shutdown.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from onnx import save_model

from ian_inference.bert_graph import bert_graph


def prepare(model: str, target: Path) -> None:
    """`model` is a folder, or a name on the model hub. `target` appears whole or not at all."""

    def file(name: str) -> Path:
        if Path(model).is_dir():
            return (Path(model) / name).resolve(strict=True)
        return Path(hf_hub_download(model, name))

    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        shutil.copyfile(file("tokenizer.json"), draft / "tokenizer.json")
        try:
            graph = bert_graph(file("config.json"), file("model.safetensors"))
            # Weights in a file of their own are mapped, and not copied, when they are loaded.
            save_model(graph, draft / "model.onnx", save_as_external_data=True, location="weights")
        except (EntryNotFoundError, FileNotFoundError, ValueError):
            shutil.copyfile(file("onnx/model.onnx"), draft / "model.onnx")
        try:
            draft.rename(target)
        except OSError:
            # Another process may have got there first.
            if not target.is_dir():
                raise


if __name__ == "__main__":
    try:
        prepare(sys.argv[1], Path(sys.argv[2]))
    except (EntryNotFoundError, OSError) as error:
        sys.exit(" ".join(str(error).split()))
