"""torch's ONNX exporter, and ONNX Runtime's two ways to put its graph into 8 bits."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

FILE = "model.onnx"


def export(model: Any, forward: Callable[..., Any], inputs: dict[str, Any], target: Path) -> None:
    """`forward` uses the weights of `model`. Any axis of the `inputs` that is longer than 1 may vary."""
    import torch

    class Exported(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: Any) -> Any:
            return forward(*tensors)

    shapes = tuple(
        {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(each.shape) if size > 1}
        for each in inputs.values()
    )
    torch.onnx.export(
        Exported().eval(),
        tuple(inputs.values()),
        target / FILE,
        input_names=list(inputs),
        dynamic_shapes=(shapes,),
        opset_version=23,  # The first with fused attention, which our graphs use too.
        verbose=False,
    )


def dynamic(target: Path) -> None:
    """One scale for a whole batch's activations."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(target.with_name("exported") / FILE)
    del model.graph.value_info[:]  # The quantiser transposes weights, and then trips over their old shapes.
    quantize_dynamic(model, target / FILE, op_types_to_quantize=["MatMul"], per_channel=True)


def blockwise(target: Path) -> None:
    """A scale for each block of a token's activations. Level 4 multiplies in 8 bits."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    logging.disable(logging.INFO)  # It would name every node.
    source = str(target.with_name("exported") / FILE)
    quantiser = MatMulNBitsQuantizer(source, bits=8, block_size=64, is_symmetric=True, accuracy_level=4)
    quantiser.process()
    quantiser.model.save_model_to_file(str(target / FILE), use_external_data_format=True)


def session(folder: Path) -> Any:
    """As with our graphs, a call takes one core, and several run at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / FILE, options, ["CPUExecutionProvider"])
