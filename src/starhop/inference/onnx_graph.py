"""SGNN-HN's encoder as an ONNX graph, for one session.

It works on clicks and not on nodes: the clicks of one item hold equal states, and each counts in proportion.
"""

from typing import TYPE_CHECKING

import numpy as np

from starhop.inference.star_encoder import StarEncoder

if TYPE_CHECKING:
    import onnx

_START = """
    kept = Slice(clicks, oldest, unbounded)
    kept_column = Unsqueeze(kept, axis_1)
    same_item = Equal(kept, kept_column)
    same = Cast<to = 1>(same_item)
    copies = ReduceSum(same, axis_0)
    share = Reciprocal(copies)
    earlier = Slice(same, axis_0, last)
    later = Slice(same, axis_1, unbounded)
    earlier_t = Transpose(earlier)
    step_counts = MatMul(earlier_t, later)
    follows = Sign(step_counts)
    precedes = Transpose(follows)
    incoming = starhop.Shares(precedes, share)
    outgoing = starhop.Shares(follows, share)
    raw = Gather(table, kept)
"""

_LAYER = """
    onward{n} = Gemm<transB = 1>(nodes{m}, from_before, from_before_bias)
    back{n} = Gemm<transB = 1>(nodes{m}, from_after, from_after_bias)
    in{n} = MatMul(incoming, onward{n})
    out{n} = MatMul(outgoing, back{n})
    x{n} = Sum(in{n}, out{n}, input_bias)
    h{n} = Gemm<transB = 1>(nodes{m}, from_state, from_state_bias)
    xr{n}, xz{n}, xc{n} = Split<axis = 1, num_outputs = 3>(x{n})
    hr{n}, hz{n}, hc{n} = Split<axis = 1, num_outputs = 3>(h{n})
    r{n} = Add(xr{n}, hr{n})
    z{n} = Add(xz{n}, hz{n})
    reset{n} = Sigmoid(r{n})
    carried{n} = Mul(reset{n}, hc{n})
    c{n} = Add(xc{n}, carried{n})
    new{n} = Tanh(c{n})
    stepped{n} = starhop.Gate(new{n}, nodes{m}, z{n})
    gate_key{n} = Gemm<transB = 1>(star{m}, gate_probe)
    gate{n} = Gemm<transB = 1>(stepped{n}, gate_key{n})
    nodes{n} = starhop.Gate(stepped{n}, star{m}, gate{n})
    star_key{n} = Gemm<transB = 1>(star{m}, star_probe)
    fit{n} = Gemm<transB = 1>(star_key{n}, nodes{n})
    chances{n} = Softmax(fit{n})
    attention{n} = starhop.Shares(chances{n}, share)
    star{n} = MatMul(attention{n}, nodes{n})
"""

_END = """
    both = Concat<axis = 1>(nodes0, nodes{n})
    highway_gate = Gemm<transB = 1>(both, highway)
    joined = starhop.Gate(nodes{n}, nodes0, highway_gate)
    count = Shape(kept)
    minus_count = Neg(count)
    placed = Slice(positions, {span})
    states = Add(joined, placed)
    recent = Slice(states, last, unbounded)
    outline = Concat<axis = 1>(star{n}, recent)
    context = Gemm<transB = 1>(outline, from_context, from_context_bias)
    hidden = Gemm<transB = 1>(states, from_row, context)
    active = Sigmoid(hidden)
    weights = Gemm<transB = 1>(importance, active)
    overall = MatMul(weights, states)
    summary = Concat<axis = 1>(overall, recent)
    fused = Gemm<transB = 1>(summary, fuse)
    scaled = starhop.Unit(fused, scale)
    session = Squeeze(scaled, axis_0)
"""

_FUNCTIONS = {
    "Gate (closed, open, logit) => (result)": """
        gate = Sigmoid(logit)
        change = Sub(open, closed)
        part = Mul(change, gate)
        result = Add(closed, part)""",
    "Shares (matrix, share) => (result)": """
        axis = Constant<value_ints = [1]>()
        weighted = Mul(matrix, share)
        totals = ReduceSum(weighted, axis)
        result = starhop.Normalise(weighted, totals)""",
    "Unit (rows, length) => (result)": """
        axis = Constant<value_ints = [1]>()
        middle = ReduceMean(rows, axis)
        centred = Sub(rows, middle)
        norms = ReduceL2(centred, axis)
        unit = starhop.Normalise(centred, norms)
        result = Mul(unit, length)""",
    # A row of zeros stays one, where LpNormalization gives NaN in some runtimes. An epsilon would round to
    # zero in those that work in float16.
    "Normalise (rows, norms) => (result)": """
        zero = Constant<value_float = 0.0>()
        one = Constant<value_float = 1.0>()
        positive = Greater(norms, zero)
        divisors = Where(positive, norms, one)
        result = Div(rows, divisors)""",
}


def onnx_encoder(encoder: StarEncoder) -> "onnx.ModelProto":
    """From `clicks`, as int64 rows, to `session`, whose product with an item's vector is its score."""
    import onnx

    weights, table = encoder.weights, encoder.item_vectors.rows
    body = [
        _START,
        "nodes0 = starhop.Unit(raw, input_length)" if weights.input_length else "nodes0 = Identity(raw)",
        "even = starhop.Shares(share, one)\nstar0 = MatMul(even, nodes0)",
        *(_LAYER.format(m=layer, n=layer + 1) for layer in range(weights.layers)),
        _END.format(
            n=weights.layers, span="minus_count, unbounded" if weights.from_newest else "axis_0, count"
        ),
    ]
    functions = (
        f'<domain: "starhop", opset_import: ["": 18, "starhop": 1]> {head} {{{text}}}'
        for head, text in _FUNCTIONS.items()
    )
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 18, "starhop": 1]>'
        f"encoder (int64[length] clicks) => (float[{table.shape[1]}] session) {{ {' '.join(body)} }}"
        + " ".join(functions)
    )
    floats = weights._asdict() | {"table": table, "one": 1, "importance": weights.importance[None]}
    floats["positions"] = weights.positions[::-1] if weights.from_newest else weights.positions
    integers = {"axis_0": 0, "axis_1": 1, "last": -1, "oldest": -len(weights.positions), "unbounded": 2**62}
    constants = {name: np.asarray(value, np.float32) for name, value in floats.items()}
    constants |= {name: np.array([value], np.int64) for name, value in integers.items()}
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(constants[name], name) for name in sorted(used & set(constants))
    )
    return model
