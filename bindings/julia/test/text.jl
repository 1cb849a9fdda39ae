const LANGUAGES = test_data("fasttext/lid.176.ftz")
const HELLO = let expected = read(test_data("model2vec/embeddings_short.json"), String)
    reshape(only(TOML.parse("rows = $expected")["rows"]), :, 1)
end

@testset "ids count from the index base, for strings of any type" begin
    tokenizer = Tokenizer(read("$MODEL2VEC/tokenizer.json"))
    texts = AbstractString[SubString("Café 中!", 1, 7), "", Test.GenericString("a\0b")]
    (; ids, offsets) = encode(tokenizer, texts; special_tokens=false)
    @test (ids, offsets) == ([6674, 752, 10119] .+ 1, [1, 3, 3])
    @test Strewn.vocabulary(tokenizer)[ids] == ["cafe", "中", "ab"]
    from_zero = with_index_base(() -> encode(tokenizer, "hello world"; max_length=3), 0)
    @test from_zero.ids == [101, 6598, 102]
    @test size(encode(tokenizer, String[]).offsets) == (0,)
    @test repr(tokenizer) == "Tokenizer(29528 ids)"
end

@testset "pairs are padded, with a column for each" begin
    padded = encode_padded(Tokenizer(MODEL2VEC), ["hello world", "hello"], ["cafe", "world"])
    @test padded.ids .- 1 == [101 6598 1094 102 6674 102; 101 6598 102 1094 102 0]'
    @test padded.mask == [1 1 1 1 1 1; 1 1 1 1 1 0]'
    @test padded.type_ids .- 1 == [0 0 0 0 1 1; 0 0 0 1 1 0]'
end

@testset "what is no text is refused with its position" begin
    for bad in ("caf\xe9", missing)
        error = failure(() -> embed(Embedder(MODEL2VEC), ["tea", bad]))
        @test (error.argument, error.position) == ("texts", 2)
        @test contains(error.message, "texts[2] is")
    end
end

@testset "an embedder comes from a folder or from its files" begin
    files = Dict(name => read("$MODEL2VEC/$name") for name in readdir(MODEL2VEC))
    for embedder in (Embedder(MODEL2VEC), Embedder(files))
        @test Array(embed(embedder, "hello world")) ≈ HELLO
        @test size(embed(embedder, String[])) == (Strewn.width(embedder), 0)
    end
end

@testset "an embedder is fine-tuned, quantised and saved" begin
    original, folder = Embedder(MODEL2VEC), mktempdir()
    tuned, target = Strewn.trainable(original), Float32[1; 0;;]
    optimizer = Adagrad((; original, tuned); learning_rate=2)
    for _ in 1:100
        step!(() -> squared_loss(embed(tuned, "hello world"), target), optimizer)
    end
    Strewn.save(folder, Strewn.quantize(tuned))
    @test Strewn.quantization(Strewn.table(Embedder(folder))) == (; bits=8, width=2)
    @test Array(embed(Embedder(folder), "hello world")) ≈ target atol = 0.05
    @test Array(embed(original, "hello world")) ≈ HELLO
end

# The figures are those of fastText's own program.
@testset "fastText names languages at any index base" begin
    model = FastText(read(LANGUAGES))
    texts = ["Good morning, how are you?", "こんにちは世界"]
    for base in 0:1
        found = with_index_base(() -> Strewn.predict(model, texts; k=2, threshold=0.04), base)
        @test isequal(found.labels, "__label__" .* ["en" "ja"; missing "zh"])
        @test found.probabilities ≈ [0.9881 0.9403; 0 0.0503] atol = 1e-3
    end
    @test size(Strewn.predict(model, String[]).labels) == (1, 0)
    @test (length(Strewn.labels(model)), Strewn.words(model)[2]) == (176, "de")
    @test Array(Strewn.word_vectors(model, "hello"))[1:2] ≈ [-1.0835, -0.039108] atol = 1e-4
    @test Array(embed(model, "hello world"))[1:2] ≈ [-0.65101, 0.10776] atol = 1e-4
end

@testset "text models end with their scope, and a copy is no second owner" begin
    ended = []
    tokenizer, model = scope() do
        push!(ended, Tokenizer(MODEL2VEC), FastText(LANGUAGES), Embedder(MODEL2VEC))
        deepcopy(ended[1:2])
    end
    @test repr.(ended) == ["Tokenizer", "FastText", "Embedder"] .* "(released)"
    @test status_of(() -> embed(ended[3], "tea")) == :argument
    @test (Strewn.vocabulary_size(tokenizer), Strewn.width(model)) == (29528, 16)
    @test contains(message_of(() -> deepcopy(Embedder(MODEL2VEC))), "Strewn.trainable")
    @test contains(message_of(() -> through_serialization(model)), "its own files")
end
