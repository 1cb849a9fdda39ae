/* Strewn's whole C API. base.h gives the conventions. */
#ifndef STREWN_STREWN_H
#define STREWN_STREWN_H

#include "archive.h"
#include "autograd.h"
#include "base.h"
#include "capture.h"
#include "context.h"
#include "dlpack.h"
#include "embedder.h"
#include "fasttext.h"
#include "fit.h"
#include "graph.h"
#include "key_map.h"
#include "onnx.h"
#include "operators.h"
#include "optimizer.h"
#include "recommender.h"
#include "rows.h"
#include "runtime.h"
#include "tensor.h"
#include "text_classifier.h"
#include "tokenizer.h"

#endif
