// Strewn for C++20: header-only RAII over the C API, whose headers give the rules. A failed call
// throws strewn::Error. Copies of a Context, Tensor, Graph and so on share one object.
//
//   strewn::Context context;
//   auto table = strewn::random_normal(context, STW_F32, {1000, 16}, 0, 1);
//   auto rows = strewn::embedding(context, table, strewn::tensor(context, {2}, std::array{3, 7}));
#pragma once

#include "cpp/archive.hpp"
#include "cpp/autograd.hpp"
#include "cpp/capture.hpp"
#include "cpp/context.hpp"
#include "cpp/error.hpp"
#include "cpp/graph.hpp"
#include "cpp/key_map.hpp"
#include "cpp/optimizer.hpp"
#include "cpp/recommender.hpp"
#include "cpp/rows.hpp"
#include "cpp/tensor.hpp"
#include "cpp/text.hpp"
#include "cpp/text_classifier.hpp"
#include "operators.hpp"
#include "strewn.h"
