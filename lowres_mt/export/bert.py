"""A BERT or XLM-R encoder as ONNX graphs. Token embeddings stay outside them, in a table that is read from disk."""

from typing import Any

import numpy as np

from lowres_mt.errors import require
from lowres_mt.export.graph import Graph, Weights, ints


class Bert:
    """The weights of a Transformers model, without its task head."""

    def __init__(self, network: Any) -> None:
        self._config = config = network.config
        require(config.hidden_act == "gelu", f"The activation {config.hidden_act} cannot be exported; gelu can.")
        positions = getattr(config, "position_embedding_type", None) or "absolute"
        require(positions == "absolute", f"Positions of type {positions} cannot be exported; absolute ones can.")
        self._weights: dict[str, Weights] = {name: value.numpy() for name, value in network.state_dict().items()}
        self.table = self._weights["embeddings.word_embeddings.weight"]
        first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        self._positions = self._weights["embeddings.position_embeddings.weight"][first_position:]
        self.layers: int = config.num_hidden_layers
        self.width: int = config.hidden_size
        self.max_tokens = len(self._positions)

    def _linear(self, name: str) -> tuple[Weights, Weights]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _norm(self, g: Graph, x: str, name: str) -> str:
        return g("LayerNormalization", x, *self._linear(f"{name}.LayerNorm"), epsilon=self._config.layer_norm_eps)

    def encode(self, g: Graph, layers: range, embed: bool = False, first_token: bool = False) -> tuple[str, str]:
        """Declare the inputs `states` (batch, length, width) and `mask` (batch, length), and run these layers.

        Returns the new states and the mask. With `embed`, the states are rows of the table. With `first_token`,
        the last layer works out that token alone.
        """
        x, mask = g.input("states", "batch", "length", self.width), g.input("mask", "batch", "length")
        shape = g("Shape", x)
        if embed:
            positions = self._positions + self._weights["embeddings.token_type_embeddings.weight"][0]
            x = g("Add", x, g("Slice", positions, ints(0), g("Slice", shape, ints(1), ints(2))))
            x = self._norm(g, x, "embeddings")
        penalty = g("Unsqueeze", g("Mul", g("Sub", mask, 1.0), 1e4), ints(1, 2))
        x = g("Reshape", x, ints(-1, self.width))
        for layer in layers:
            x = self._layer(g, x, shape, penalty, f"encoder.layer.{layer}", first_token and layer == layers[-1])
        return x if first_token else g("Reshape", x, shape), mask

    def _layer(self, g: Graph, x: str, shape: str, penalty: str, name: str, first_token: bool) -> str:
        """(tokens, width) to the same, or to (batch, width)."""
        heads = self._config.num_attention_heads
        split = g("Concat", g("Slice", shape, ints(0), ints(1)), ints(-1, heads, self.width // heads), axis=0)

        def by_head(states: str) -> str:
            return g("Transpose", g("Reshape", states, split), perm=[0, 2, 1, 3])

        def residual(update: str, x: str, bias: Weights, block: str) -> str:
            return self._norm(g, g("Add", update, g("Add", x, bias)), f"{name}.{block}")

        query, key, value = (self._linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        mix, mix_bias = self._linear(f"{name}.attention.output.dense")
        asking = answering = g.rows(x)
        if first_token:
            x = g("Gather", g("Reshape", x, shape), np.int64(0), axis=1)
            asking = g.rows(x)
        # Softmax cancels the keys' bias, and passes the values' bias through unchanged.
        queries = by_head(g("Add", g.product(asking, query[0]), query[1]))
        keys, values = by_head(g.product(answering, key[0])), by_head(g.product(answering, value[0]))
        scores = g("FusedMatMul", queries, keys, transB=1, alpha=(self.width // heads) ** -0.5)
        attended = g("MatMul", g("Softmax", g("Add", scores, penalty), axis=-1), values)
        attended = g("Reshape", g("Transpose", attended, perm=[0, 2, 1, 3]), ints(-1, self.width))
        x = residual(g.product(g.rows(attended), mix), x, mix_bias + mix @ value[1], "attention.output")

        up, down = self._linear(f"{name}.intermediate.dense"), self._linear(f"{name}.output.dense")
        wide = g("BiasGelu", g.product(g.rows(x), up[0]), up[1])
        return residual(g.product(g.rows(wide, after_gelu=True), down[0]), x, down[1], "output")
