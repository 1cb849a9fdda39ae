@testset "the README's examples run, and give what it says" begin
    manual, page = read(joinpath(pkgdir(Strewn), "README.md"), String), Module()
    examples = [found[1] for found in eachmatch(r"```julia\n(.*?)```"s, manual)]
    cd(mktempdir()) do
        symlink(MODEL2VEC, "model")
        redirect_stdout(devnull) do
            foreach(code -> include_string(page, code), filter(!contains("Pkg.add"), examples))
        end
    end
    result(name) = invokelatest(getglobal, page, name)
    @test size(result(:slopes).weight) == (4, 2)
    @test result(:curvature) == 12
    @test result(:best).decoder.weight' == result(:best).encoder.weight != result(:weight)
    @test result(:probabilities) ≈ softmax(result(:vectors)[:, [3, 1]])
    @test result(:answer) == "The market fell"
end
