"""The tagger's network: the lower layers of the sentence encoder, and an LSTM over its windows."""

from collections.abc import Mapping

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from conceptset.reading.tagger import ROLES, WINDOW

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS, EPSILON = 384, 12, 1e-12
LAYERS, HIDDEN = 4, 96
#: Each part of a layer, as the pretrained file names it.
_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mixed_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


class Layer(nn.Module):
    """BERT's. The transformers package has it too, but needs an older tokenizers than we do."""

    def __init__(self, weights: Mapping[str, Tensor], number: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.mixed_norm, self.norm = (nn.LayerNorm(WIDTH, EPSILON) for _ in range(2))
        self.dropout = nn.Dropout(0.1)
        self.load_state_dict(
            {
                f"{own}.{kind}": weights[f"encoder.layer.{number}.{theirs}.{kind}"]
                for own, theirs in _PARTS.items()
                for kind in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            part(states).reshape(states.size(0), -1, HEADS, WIDTH // HEADS).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        attended = nn.functional.scaled_dot_product_attention(query, key, value, mask)
        mixed = self.mix(attended.transpose(1, 2).flatten(2))
        states = self.mixed_norm(states + self.dropout(mixed))
        return self.norm(states + self.dropout(self.narrow(nn.functional.gelu(self.widen(states)))))


class Network(nn.Module):
    def __init__(self, pieces: list[int]) -> None:
        """`pieces` are those of the pretrained model's that it is to know. They are not trained."""
        super().__init__()
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        vectors, positions, kinds = (
            weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        scales = vectors[pieces].abs().amax(dim=1, keepdim=True) / 127
        self.vectors = nn.Buffer((vectors[pieces] / scales).round().to(torch.int8))
        self.scales, self.positions = nn.Buffer(scales), nn.Buffer(positions[:WINDOW] + kinds[0])
        self.norm = nn.LayerNorm(WIDTH, EPSILON)
        self.norm.load_state_dict(
            {kind: weights[f"embeddings.LayerNorm.{kind}"] for kind in ("weight", "bias")}
        )
        self.layers = nn.ModuleList(Layer(weights, number) for number in range(LAYERS))
        self.dropout = nn.Dropout(0.15)
        self.lstm = nn.LSTM(WIDTH, HIDDEN, batch_first=True, bidirectional=True)
        self.places, self.roles = (nn.Linear(WIDTH + 2 * HIDDEN, n) for n in (3, len(ROLES)))

    def logits(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """`ids` are by text, window and piece. The logits are by text and piece."""
        flat = ids.flatten(0, 1)
        states = self.vectors[flat].float() * self.scales[flat] + self.positions[: flat.size(1)]
        states, mask = self.dropout(self.norm(states)), (flat == 0)[:, None, None] * -1e4
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            for layer in self.layers:
                states = layer(states, mask)
        states = self.dropout(states.float().reshape(ids.size(0), -1, WIDTH))
        states = torch.cat([states, self.dropout(self.lstm(states)[0])], dim=-1)
        return self.places(states), self.roles(states)

    def forward(self, ids: Tensor) -> tuple[Tensor, ...]:
        return tuple(each.softmax(dim=-1) for each in self.logits(ids))
