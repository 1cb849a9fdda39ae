"""Files that hold many of one thing. Each function takes how many, and gives a name and bytes."""

import io
import json
import zipfile


def _safetensors(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return "bulk.safetensors", len(text).to_bytes(8, "little") + text + data


def _names(count):
    """In falling order, which is the worst for a sorted list."""
    return (f"n{place:07}" for place in reversed(range(count)))


def safetensors_tensors(count):
    entry = {"dtype": "U8", "shape": [1]}
    header = {name: entry | {"data_offsets": [i, i + 1]} for i, name in enumerate(_names(count))}
    return _safetensors(header, bytes(count))


def safetensors_metadata(count):
    return _safetensors({"__metadata__": dict.fromkeys(_names(count), "")})


def safetensors_nesting(count):
    entry = b'{"t":{"dtype":"U8","shape":[0],"data_offsets":[0,0],"more":%b}}'
    return _safetensors(entry % (b"[" * count + b"]" * count))


def safetensors_padding(count):
    return _safetensors(b"{}" + b" " * count)


def _npy(shape, padding=0):
    header = f"{{'descr':'|u1','fortran_order':False,'shape':{shape}}}{' ' * padding}\n".encode()
    return b"\x93NUMPY\x02\x00" + len(header).to_bytes(4, "little") + header


def npy_padding(count):
    return "bulk.npy", _npy((0,), count)


def npy_axes(count):
    return "bulk.npy", _npy((1,) * count) + b"\0"


def _npz(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, contents in members:
            archive.writestr(f"{name}.npy", contents)
    return "bulk.npz", file.getvalue()


def npz_members(count):
    return _npz((name, _npy((0,))) for name in _names(count))


def npz_unreadable_members(count):
    return _npz([("good", _npy((0,))), *((name, b"text") for name in _names(count))])


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(**fields):
    """Protobuf from fields named _NUMBER, each an integer, text, bytes or a list of them."""
    parts = []
    for name, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [_varint(int(name[1:]) << 3), _varint(value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(int(name[1:]) << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _value(name):
    return _message(_1=name, _2=_message(_1=_message(_1=1, _2=_message(_1=_message(_1=1)))))


def _onnx(nodes, inputs=("x",), outputs=("y",), weights=()):
    graph = _message(
        _1=[_message(_1=list(operands), _2=result, _4=op) for op, operands, result in nodes],
        _5=[_message(_1=1, _2=1, _8=name, _9=bytes(4)) for name in weights],
        _11=[*map(_value, inputs)],
        _12=[*map(_value, outputs)],
    )
    return "bulk.onnx", _message(_1=8, _7=graph, _8=_message(_2=18))


def onnx_chain(count):
    names = ["x", *_names(count - 1), "y"]
    return _onnx(("Add", (names[i], "x"), names[i + 1]) for i in range(count))


def onnx_branches(count):
    names = [*_names(count)]
    return _onnx((("Relu", "x", name) for name in names), outputs=names)


def onnx_inputs(count):
    names = [*_names(count)]
    return _onnx([("Sum", names, "y")], inputs=names)


def onnx_initializers(count):
    names = [*_names(count)]
    return _onnx([("Sum", ["x", *names], "y")], weights=names)
