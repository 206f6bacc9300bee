"""Linear layers in 8-bit integers, as an ONNX Runtime graph that is built in memory.

Each token and each output has its own scale, so a text's result doesn't depend on the others in its batch.
Inputs and weights are first rotated, which leaves their product as it is and spreads out the outliers that
would set the scales: Ashkboos and others (2024), "QuaRot: Outlier-free 4-bit inference in rotated LLMs".
"""

import os
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import onnx

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read when the library starts.
import onnxruntime

Floats = npt.NDArray[np.float32]

# Without VNNI, x86 adds two products in 16 bits, and 2 * 255 * 64 is the most that fits.
WEIGHT_RANGE = 64
BLOCK = 32
ROWS_AT_ONCE = 128  # So that quantising stays in the processor's cache.
HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / BLOCK**0.5).astype(np.float32)
_TINY = np.float32(1e-30)  # Keeps a row of zeros from being divided by zero.


class Quantised(NamedTuple):
    integers: npt.NDArray[np.int8]
    scales: Floats


def quantise(weights: Floats) -> Quantised:
    """`weights` is (outputs, inputs), with a multiple of `BLOCK` inputs."""
    rotated = (weights.reshape(-1, BLOCK) @ HADAMARD).reshape(weights.shape)
    scales = np.maximum(rotated.max(axis=1), -rotated.min(axis=1)) / WEIGHT_RANGE + _TINY
    rotated /= scales[:, None]
    return Quantised(np.rint(rotated, out=rotated).astype(np.int8).T.copy(), scales)


def row_slices(count: int) -> list[slice]:
    return [slice(start, min(start + ROWS_AT_ONCE, count)) for start in range(0, count, ROWS_AT_ONCE)]


def side_by_side(parts: Iterable[Quantised]) -> Quantised:
    """One layer with the outputs of them all."""
    return Quantised(*map(np.hstack, zip(*parts, strict=True)))


class Graph:
    """Lines of ONNX's text syntax. Values are known by their names, and are (texts, tokens, features)."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._arrays: dict[str, npt.NDArray[Any]] = {}

    def add(self, operator: str, *inputs: str | npt.NDArray[Any], outputs: int = 1) -> str:
        """The name of its output, or the names of several with commas between."""
        names = ",".join(f"value_{len(self._lines)}_{each}" for each in range(outputs))
        self._lines.append(f"{names} = {operator}({', '.join(map(self._named, inputs))})")
        return names

    def split(self, value: str, parts: int) -> list[str]:
        return self.add(f"Split<axis=-1, num_outputs={parts}>", value, outputs=parts).split(",")

    def linear(self, value: str, weights: Quantised) -> str:
        blocks = self.add("MatMul", self.add("Reshape", value, "in_blocks"), HADAMARD)
        rotated = self.add("Reshape", blocks, "flat")
        scales = self.add("Add", self.add("ReduceMax", self.add("Abs", rotated), "last"), "tiny")
        integers = self.add("QuantizeLinear", self.add("Div", rotated, scales), "step", "middle")
        product = self.add(
            "com.microsoft.MatMulIntegerToFloat", integers, weights.integers, "step", weights.scales, "middle"
        )
        return self.add("Mul", product, scales)

    def _named(self, value: str | npt.NDArray[Any]) -> str:
        if isinstance(value, str):
            return value
        self._arrays[name := f"array_{id(value)}"] = value
        return name

    def session(self, inputs: str, *outputs: str, keep_buffers: bool = True, threads: int = 1) -> Any:
        """A call takes `threads` cores, and several may run at once. Kept buffers speed up the next call."""
        model = onnx.parser.parse_model(
            f"""<ir_version: 11, opset_import: ["": 23, "com.microsoft": 1]>
            graph ({inputs}) => ({", ".join(f"float[?, ?, ?] {each}" for each in outputs)})
            <int64[4] in_blocks = {{0, 0, -1, {BLOCK}}}, int64[3] flat = {{0, 0, -1}}, int64[1] last = {{-1}},
            float tiny = {{{_TINY}}}, float step = {{{1 / 127}}}, uint8 middle = {{128}}>
            {{ {" ".join(self._lines)} }}"""
        )
        # Declared as external, the arrays reach the session without being serialised.
        for name, array in self._arrays.items():
            kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            declared = model.graph.initializer.add(name=name, dims=array.shape, data_type=kind)
            declared.data_location = onnx.TensorProto.EXTERNAL
            declared.external_data.add(key="location", value="memory")
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, self._arrays.values()))
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Errors are raised anyway, and its warnings are of unused constants.
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = options.enable_mem_pattern = keep_buffers
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Idle, it leaves the cores.
        options.add_external_initializers(list(self._arrays), values)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
