// WordNet 3.0 (Princeton University) as labelled texts: each definition, with its usage examples,
// and the topic under which the lexicographers filed it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace examples {

// Visits the nouns, verbs, adjectives and adverbs, in the order of the files in `folder`.
void read_wordnet(const std::string& folder,
                  const std::function<void(std::string_view text, const char* topic)>& visit);

}  // namespace examples
