@testset "the README's examples run, and give what it says" begin
    manual, page = read(joinpath(pkgdir(Strewn), "README.md"), String), Module()
    examples = [found[1] for found in eachmatch(r"```julia\n(.*?)```"s, manual)]
    printed = tempname()
    cd(mktempdir()) do
        symlink(MODEL2VEC, "model")
        redirect_stdio(; stdout=printed) do
            foreach(code -> include_string(page, code), filter(!contains("Pkg.add"), examples))
        end
    end
    for found in eachmatch(r"```text\n(.*?)```"s, manual)
        @test contains(read(printed, String), found[1])
    end
    result(name) = invokelatest(getglobal, page, name)
    @test result(:ranked).labels[1, :] == [:cards, :refunds, :cards, :refunds]
    @test issetequal(result(:unseen).items, ["honey", "cocoa"])
    @test size(result(:slopes).weight) == (4, 2)
    @test result(:curvature) == 12
    @test result(:best).decoder.weight' == result(:best).encoder.weight != result(:weight)
    @test result(:probabilities) ≈ softmax(result(:vectors)[:, [3, 1]])
    @test result(:answer) == "The market fell"
end
