"""The one way to onnxruntime, which is slow to import."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path) -> Any:
    """It computes in its caller's thread alone, and so at that thread's priority."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        # The fused step takes five times as long as the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
