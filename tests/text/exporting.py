"""Makes folders with an encoder in an ONNX file."""

import torch
from samples import shared
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from tokenizers.processors import BertProcessing
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

WIDTH = 16
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class TokenVectors(torch.nn.Module):
    def __init__(self, model, inputs):
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *tensors):
        return self.model(**dict(zip(self.inputs, tensors, strict=True))).last_hidden_state


def export(model, path, inputs=INPUTS, axes=("batch", "length"), dtype=torch.int64):
    """An axis is a name, or a size that is fixed."""
    shape = [axis if isinstance(axis, int) else 2 + place for place, axis in enumerate(axes)]
    named = {place: axis for place, axis in enumerate(axes) if isinstance(axis, str)}
    example = torch.ones(shape, dtype=dtype)
    example[-1, -1] = 0  # or the exporter leaves the mask out
    path.parent.mkdir(exist_ok=True)
    torch.onnx.export(
        TokenVectors(model[0].auto_model, inputs).eval(),
        tuple(example.clone() for _ in inputs),
        path,
        input_names=list(inputs),
        output_names=["last_hidden_state"],
        dynamic_axes=dict.fromkeys([*inputs, "last_hidden_state"], named),
        dynamo=False,
    )


def write_tiny_bert(folder):
    torch.manual_seed(0)
    sizes = {
        "hidden_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    BertModel(
        BertConfig(vocab_size=29528, max_position_embeddings=48, initializer_range=0.3, **sizes)
    ).save_pretrained(folder)
    tokenizer = Tokenizer.from_file(str(shared("model2vec/test-model-float32/tokenizer.json")))
    tokenizer.post_processor = BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    export(SentenceTransformer(str(folder)), folder / "onnx/model.onnx")
    return folder
