"""A SigLIP with random weights, small enough to label thousands of pictures in seconds."""

import json

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast, SiglipConfig, SiglipModel

WORDS = "? a photo of male female man woman person object an empty place animal face dark light"


def save_tiny_siglip(folder):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    sizes["num_hidden_layers"] = 2
    torch.manual_seed(0)
    config = SiglipConfig(
        text_config=sizes | {"vocab_size": 32, "max_position_embeddings": 12},
        vision_config=sizes | {"image_size": 32, "patch_size": 8},
    )
    SiglipModel(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(WORDS.split())}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "?"))
    # Random weights would take any picture for a crowd as readily as for one person.
    alike = {"group of people": "person's face", "crowd": "person"}
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(*pair) for pair in alike.items()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="?").save_pretrained(folder)
    scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(scaling))
    return folder
