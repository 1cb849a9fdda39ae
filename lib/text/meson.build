# It runs on the machine that builds, in a cross build too.
add_languages('cpp', native: true)
unicode_generator = executable(
  'generate-unicode',
  'unicode/generate.cpp',
  dependencies: dependency('libutf8proc', native: true),
  cpp_args: meson.get_compiler('cpp', native: true).get_supported_arguments('-fno-sanitize=all'),
  override_options: ['cpp_std=c++20', 'optimization=1', 'b_sanitize=none', 'b_lto=false'],
  native: true,
)
unicode_tables = custom_target(output: 'unicode_tables.inc', command: [unicode_generator, '@OUTPUT@'])

text_library = {'include_directories': [contract_include, '..'], 'dependencies': threads}

# What each text goes through is compiled for speed, and the rest for size.
text_libraries = [
  static_library(
    'tokenizing',
    'character_map.cpp',
    'encoding.cpp',
    'feature_hasher.cpp',
    'models/bpe.cpp',
    'models/unigram.cpp',
    'models/word_piece.cpp',
    'normalizer.cpp',
    'pattern.cpp',
    'pipeline.cpp',
    'post_processor.cpp',
    'pre_tokenizer.cpp',
    'texts.cpp',
    'trie.cpp',
    'unicode/unicode.cpp',
    'utf8.cpp',
    'words.cpp',
    unicode_tables,
    kwargs: text_library + between_kernels,
  ),
  static_library(
    'text',
    '../api/hash_texts.cpp',
    '../api/texts.cpp',
    '../api/tokenizer.cpp',
    'added_tokens.cpp',
    'models/model.cpp',
    'pattern_parser.cpp',
    'tokenizer.cpp',
    'vocabulary.cpp',
    kwargs: text_library + for_size,
  ),
]
