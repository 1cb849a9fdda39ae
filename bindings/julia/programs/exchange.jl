# Trains or serves the model that bindings/vectors/README.md describes.

using Strewn

const WIDTH, CLASSES = 8, 3

function read_texts(path::String)
    lines = split.(readlines(path), ' '; keepempty=false)
    texts = [line[2:end] for line in lines]
    return (;
        labels=[parse(Int, line[1]) + 1 for line in lines],
        words=String[word for text in texts for word in text],
        offsets=cumsum([1; length.(texts[1:(end - 1)])]),
    )
end

function scores(model::NamedTuple, ids::Tensor, offsets::Union{Tensor,Vector{Int}})
    return linear(embedding_bag(model.table, ids, offsets; reduce=:mean), model.weight, model.bias)
end

function train(texts::NamedTuple, folder::String)
    words = KeyMap(texts.words)
    sizes = (; table=(WIDTH, row_count(words)), weight=(WIDTH, CLASSES), bias=(CLASSES,))
    model = map(size -> requires_grad!(random_normal(Float32, size, 0, 0.1)), sizes)
    ids, optimizer = words[texts.words], Adagrad(model; learning_rate=0.5)
    for _ in 1:50
        step!(() -> cross_entropy(scores(model, ids, texts.offsets), texts.labels), optimizer)
    end

    weights = Strewn.save!(Archive(model), words; prefix="words.")
    Strewn.save(joinpath(folder, "model.safetensors"), weights)
    graph = capture((; ids, texts.offsets); parameters=model) do ids, offsets
        (; probabilities=softmax(scores(model, ids, offsets)))
    end
    Strewn.save(joinpath(folder, "model.onnx"), set_key_map!(graph, "words", words))
    return softmax(scores(model, ids, texts.offsets))
end

function from_weights(texts::NamedTuple, folder::String)
    archive = Strewn.load(joinpath(folder, "model.safetensors"))
    model = (; table=archive["table"], weight=archive["weight"], bias=archive["bias"])
    return softmax(scores(model, KeyMap(archive; prefix="words.")[texts.words], texts.offsets))
end

function from_graph(texts::NamedTuple, folder::String)
    graph = load_graph(joinpath(folder, "model.onnx"))
    base = index_base(graph)
    ids = find(key_map(graph, "words"), texts.words; index_base=base)
    offsets = texts.offsets .+ (base - 1)
    return run(graph, (; ids, offsets); index_base=base)["probabilities"]
end

function main(arguments::Vector{String})
    commands = Dict("train" => train, "weights" => from_weights, "graph" => from_graph)
    if length(arguments) != 3 || !haskey(commands, arguments[1])
        println(stderr, "usage: exchange train|weights|graph TEXTS FOLDER")
        return 2
    end
    probabilities = commands[arguments[1]](read_texts(arguments[2]), arguments[3])
    for column in eachcol(Matrix{Float64}(probabilities))
        println(join(column, ' '))
    end
    return 0
end

@main
