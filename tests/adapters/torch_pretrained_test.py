"""A model that is published as Hugging Face's are loads into LibTorch, and its export opens in Python."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import safetensors
import torch
from safetensors.torch import load_model, save_file


class LanguageModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(50, 16)
        self.mix = torch.nn.Linear(16, 16)
        self.head = torch.nn.Linear(16, 50, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.mix(self.embed(tokens)).tanh())


def publish(model, folder):
    """A shard for each tensor. As in transformers, nothing says that the head was left out."""
    folder.mkdir()
    tensors = dict(model.named_parameters())
    shards = {name: f"model-{i:05}-of-{len(tensors):05}.safetensors" for i, name in enumerate(tensors, 1)}
    for name, tensor in tensors.items():
        save_file({name: tensor.detach()}, folder / shards[name], metadata={"format": "pt"})
    index = {"metadata": {"total_size": sum(tensor.nbytes for tensor in tensors.values())}, "weight_map": shards}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index, indent=2))


with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
    directory = Path(scratch)
    torch.manual_seed(1)
    original = LanguageModel().bfloat16()
    publish(original, directory / "published")
    tokens = torch.randint(50, (4, 7))
    output = original.float()(tokens)
    save_file({"tokens": tokens, "output": output}, directory / "expected.safetensors")

    subprocess.run([Path(sys.argv[1]).resolve(), "[pretrained]"], cwd=directory, check=True)

    exported = LanguageModel()
    load_model(exported, directory / "export.safetensors")
    assert torch.equal(exported(tokens), output)
    with safetensors.safe_open(directory / "export.safetensors", "pt") as file:
        assert file.metadata()["format"] == "pt"
        assert set(file.keys()) == {"embed.weight", "mix.weight", "mix.bias"}
