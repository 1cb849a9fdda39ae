# Enough of ONNX's encoding to write a model as another program's exporter would.

varint(value) = value < 128 ? UInt8[value] : UInt8[value % 128 + 128; varint(value ÷ 128)]

encoded(number, value::Int) = [varint(8number); varint(value)]
encoded(number, bytes::Vector{UInt8}) = [varint(8number + 2); varint(length(bytes)); bytes]
encoded(number, text::String) = encoded(number, Vector{UInt8}(text))
encoded(number, values::Vector) = UInt8[byte for value in values for byte in encoded(number, value)]

"A message, from the number and the value of each field in turn."
function message(@nospecialize(fields...))
    return reduce(vcat, [encoded(fields[at], fields[at + 1]) for at in 1:2:length(fields)])
end

function onnx_node(operator, inputs, outputs, attributes=[])
    return message(1, inputs, 2, outputs, 4, operator, 5, attributes)
end

onnx_flag(name) = message(1, name, 3, 1, 20, 2)
onnx_value(name, code) = message(1, name, 2, message(1, message(1, code)))

function onnx_weight(name, array)
    bytes = collect(reinterpret(UInt8, vec(Float32.(array))))
    return message(1, reverse(collect(size(array))), 2, 1, 8, name, 9, bytes)
end

"A graph from the input `x`, of ONNX's type `code`, to the output `loss`."
function exported(nodes, weights, code)
    graph = message(1, nodes, 5, weights, 11, onnx_value("x", code), 12, onnx_value("loss", 1))
    return load_graph(message(1, 8, 7, graph, 8, message(2, 15)))
end
