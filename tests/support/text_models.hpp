// Tiny text models, written out by hand.
#pragma once

#include <map>
#include <strewn/strewn.hpp>
#include <string>

namespace strewn::tests {

// BERT's pipeline, with [UNK] [CLS] [SEP] cat ##s dog ! e as the ids from 0.
extern const char* const kWordPiece;
// GPT-2's, with a b Ġ ab Ġab Ã ©.
extern const char* const kBytePairs;
// SentencePiece's, with <unk> ▁ a b ▁ab é.
extern const char* const kUnigram;

// The files of a static embedder with kWordPiece, whose row `i` is [i, 1]. It does not normalise.
std::map<std::string, std::string> static_model_files();
Archive as_archive(const Context& context, const std::map<std::string, std::string>& files);

// A softmax classifier of width 2, in which "cat" is __label__pet and "car" is __label__thing.
std::string fasttext_file();

}  // namespace strewn::tests
