"""OpenAI's published Whisper weights, rewritten for CTranslate2 at int8, with numpy alone."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

TIMESTAMP_STEP_S = 0.02


def convert_whisper(original: Path, converted: Path) -> None:
    shape = json.loads((original / "config.json").read_text())
    generation = json.loads((original / "generation_config.json").read_text())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    with safe_open(original / "model.safetensors", framework="numpy") as file:
        weights = _Weights(file)
        weights.fill_encoder(spec.encoder)
        weights.fill_decoder(spec.decoder)
    spec.register_vocabulary(_vocabulary(original / "tokenizer.json", shape["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(converted))
    (converted / "tokenizer.json").write_bytes((original / "tokenizer.json").read_bytes())


def _vocabulary(tokenizer_file: Path, size: int) -> list[str]:
    ids = Tokenizer.from_file(str(tokenizer_file)).get_vocab()
    tokens: list[str] = sorted(ids, key=ids.__getitem__)
    return tokens + [f"<|{step * TIMESTAMP_STEP_S:.2f}|>" for step in range(size - len(tokens))]


class _Weights:
    def __init__(self, file: Any) -> None:
        self._file = file

    def fill_encoder(self, spec: Any) -> None:
        self._fill_linear(spec.conv1, "encoder.conv1")
        self._fill_linear(spec.conv2, "encoder.conv2")
        self._fill_stack(spec, "encoder")

    def fill_decoder(self, spec: Any) -> None:
        spec.embeddings.weight = spec.projection.weight = self._tensor("decoder.embed_tokens.weight")
        self._fill_stack(spec, "decoder")
        for index, layer in enumerate(spec.layer):
            name = f"decoder.layers.{index}.encoder_attn"
            self._fill_attention(layer.attention, name, groups=(["q"], ["k", "v"], ["out"]))

    def _fill_stack(self, spec: Any, stack: str) -> None:
        spec.position_encodings.encodings = self._tensor(f"{stack}.embed_positions.weight")
        self._fill_norm(spec.layer_norm, f"{stack}.layer_norm")
        for index, layer in enumerate(spec.layer):
            name = f"{stack}.layers.{index}"
            self._fill_attention(layer.self_attention, f"{name}.self_attn", groups=(["q", "k", "v"], ["out"]))
            self._fill_linear(layer.ffn.linear_0, f"{name}.fc1")
            self._fill_linear(layer.ffn.linear_1, f"{name}.fc2")
            self._fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

    def _fill_attention(self, spec: Any, name: str, groups: tuple[list[str], ...]) -> None:
        """CTranslate2 computes each group of projections as one product."""
        self._fill_norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            linear.weight = np.concatenate([self._tensor(f"{name}.{part}_proj.weight") for part in group])
            no_bias = np.zeros(linear.weight.shape[1], np.float32)  # Whisper's keys have none
            linear.bias = np.concatenate(
                [no_bias if part == "k" else self._tensor(f"{name}.{part}_proj.bias") for part in group]
            )

    def _fill_linear(self, spec: Any, name: str) -> None:
        spec.weight, spec.bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _fill_norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._file.get_tensor(f"model.{name}"), np.float32)


if __name__ == "__main__":
    convert_whisper(Path(sys.argv[1]), Path(sys.argv[2]))
