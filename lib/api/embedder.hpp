// The embedder's handle, which a text classifier takes too.
#pragma once

#include <strewn/embedder.h>

#include "api/texts.hpp"
#include "models/embedder.hpp"

struct stw_embedder final
    : stw::api::SharedHandle<stw_embedder, stw::models::Embedder, stw::HandleTag::kEmbedder> {};
