"""Strewn, a small tensor runtime for table lookups.

Arguments may be tensors, arrays (shared, in their own type) or lists (f32, i64 or bool).

>>> table = strewn.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
>>> strewn.embedding(table, [1, 1]).backward()
>>> strewn.optim.SGD([table], lr=0.5).step()
"""

from . import _api
from . import _pickling as _pickling
from . import optim as optim
from ._archive import *
from ._autograd import *
from ._capture import *
from ._context import *
from ._embedder import *
from ._errors import *
from ._fasttext import *
from ._graph import *
from ._key_map import *
from ._onnx import *
from ._operators import *
from ._recommender import *
from ._rows import *
from ._runtime import *
from ._tensor import *
from ._text_classifier import *
from ._tokenizer import *

__version__: str = _api.stw_version().decode()
