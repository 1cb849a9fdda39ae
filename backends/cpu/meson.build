# The slowest to compile come first.
simd_sources = files(
  'simd/pool_sums.cpp',
  'simd/pool_extremes.cpp',
  'simd/update.cpp',
  'simd/rows.cpp',
  'simd/row_arithmetic.cpp',
  'simd/map.cpp',
  'simd/search_scores.cpp',
  'simd/search_screen.cpp',
  'simd/hash_grid.cpp',
  'simd/normalize.cpp',
  'simd/reductions.cpp',
  'simd/conversions.cpp',
  'simd/matmul.cpp',
  'simd/packed_matmul.cpp',
  'simd/quantize_linear.cpp',
  'simd/ridge.cpp',
  'simd/scan.cpp',
  'simd/sort.cpp',
  'simd/sort_keys.cpp',
  'simd/indices.cpp',
  'simd/hinge.cpp',
  'simd/owned_words.cpp',
  'simd/pool.cpp',
  'simd/targets.cpp',
)
cpu_sources = files(
  'argsort.cpp',
  'attention.cpp',
  'backend.cpp',
  'chain.cpp',
  'compact.cpp',
  'create.cpp',
  'extremes.cpp',
  'gather.cpp',
  'gather_last.cpp',
  'gather_won.cpp',
  'groups.cpp',
  'hash_grid.cpp',
  'indices.cpp',
  'invert.cpp',
  'long_sums.cpp',
  'map.cpp',
  'matmul.cpp',
  'merged_gradient.cpp',
  'moves.cpp',
  'normalize.cpp',
  'numbers.cpp',
  'packed_matmul.cpp',
  'pool.cpp',
  'partition.cpp',
  'quantize_linear.cpp',
  'radix.cpp',
  'reduce.cpp',
  'scan.cpp',
  'scatter.cpp',
  'scatter_by_buckets.cpp',
  'scatter_by_groups.cpp',
  'scatter_counts.cpp',
  'scatter_directly.cpp',
  'scatter_distinct.cpp',
  'scatter_lists.cpp',
  'search/excluded_rows.cpp',
  'search/query_batch.cpp',
  'search/scanner.cpp',
  'search/search.cpp',
  'search/shortlist.cpp',
  'search/tiles.cpp',
  'searchsorted.cpp',
  'segments.cpp',
  'shared_sort.cpp',
  'short_merge.cpp',
  'sort.cpp',
  'step.cpp',
  'step_checks.cpp',
  'strided.cpp',
  'sums.cpp',
  'tables.cpp',
  'top_k.cpp',
)

# Contraction is off so that the source alone decides the bits of a result.
cpu_arguments = ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']
# Highway's own assertions would need its library.
if not optimized
  cpu_arguments += '-DHWY_IS_DEBUG_BUILD=0'
endif
# The loops are unrolled by hand. -O3 would add nothing but size and build time, and this much of its
# vectoriser is all that the plain loops need.
if get_option('optimization') in ['2', '3'] and cpp.get_id() == 'gcc'
  cpu_arguments += cpp.get_supported_arguments('-fvect-cost-model=dynamic', '--param=vect-epilogues-nomask=0')
endif
if get_option('simd') == 'one' or host_machine.cpu_family() != 'x86_64'
  cpu_arguments += '-DHWY_COMPILE_ONLY_STATIC'
else
  # All but AVX-512, AVX2, SSE4 and the baseline.
  cpu_arguments += '-DHWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_SCALAR|HWY_EMU128))'
endif
# NEON's vectors start unset, and GCC cannot see that only those of the corners in use are read.
if host_machine.cpu_family() == 'aarch64'
  cpu_arguments += cpp.get_supported_arguments('-Wno-maybe-uninitialized')
endif

# Each of these includes itself once for every instruction set, so they are compiled one by one.
simd_routines = static_library(
  'simd',
  simd_sources,
  cpp_args: cpu_arguments,
  include_directories: contract_include,
  implicit_include_directories: false,
  dependencies: dependency('libhwy').partial_dependency(includes: true, compile_args: true),
  kwargs: for_speed + {'override_options': compact + ['unity=off']},
)

cpu_backend = static_library(
  'cpu',
  cpu_sources,
  link_whole: simd_routines,
  cpp_args: cpu_arguments,
  include_directories: contract_include,
  implicit_include_directories: false,
  dependencies: dependency('libhwy').partial_dependency(includes: true, compile_args: true),
  kwargs: for_speed,
)
