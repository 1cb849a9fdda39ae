"The outcome of each test set that has tests of its own."
function outcomes(set)
    own = any(result -> result isa Union{Test.Fail,Test.Error}, set.results) ? [:failed] :
        any(result -> result isa Test.Broken, set.results) ? [:skipped] :
        set.n_passed > 0 ? [:passed] : Symbol[]
    return vcat(own, (outcomes(inner) for inner in set.results if inner isa Test.DefaultTestSet)...)
end

"Runs `f` as a test set, and counts its cases in the file `STREWN_TEST_REPORT`, if that is set."
function counted(f, name)
    @testset verbose = true "$name" begin
        f()
        all = outcomes(Test.get_testset())
        counts = ("$(count(==(kind), all)) $kind" for kind in (:passed, :failed, :skipped))
        haskey(ENV, "STREWN_TEST_REPORT") && write(ENV["STREWN_TEST_REPORT"], join(counts, ", "))
    end
end
