"""SigLIP2 and SmolVLM2 with random weights and other sizes, made without any download."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import SiglipConfig, SiglipModel, SmolVLMConfig, SmolVLMForConditionalGeneration

from locans import Settings

MARKS = [
    "<pad>",
    "<|im_start|>",
    "<end_of_utterance>",
    "<fake_token_around_image>",
    "<global-img>",
    "<image>",
]
TOWER = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
WORDS = {
    **TOWER,
    "vocab_size": 256 + len(MARKS),
    "pad_token_id": 256,
    "bos_token_id": None,
    "eos_token_id": None,
}


def write_tiny_models(folder, **settings):
    torch.manual_seed(0)
    siglip = SiglipModel(SiglipConfig(text_config=WORDS, vision_config={**TOWER, "image_size": 96}))
    siglip.logit_scale.data.fill_(4.0)
    smolvlm = SmolVLMForConditionalGeneration(
        SmolVLMConfig(
            text_config={**WORDS, "model_type": "llama", "num_key_value_heads": 2, "initializer_range": 0.1},
            vision_config={**TOWER, "image_size": 84, "patch_size": 14},
            scale_factor=3,
            image_token_id=261,
            pad_token_id=256,
        )
    )
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    tokenizer.add_special_tokens(MARKS)
    preprocessing = {
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
        "rescale_factor": 1 / 255,
        "resample": 2,
    }
    for name, model in {"siglip": siglip, "smolvlm": smolvlm}.items():
        model.save_pretrained(folder / name)
        tokenizer.save(str(folder / name / "tokenizer.json"))
        (folder / name / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return Settings(str(folder / "siglip"), str(folder / "smolvlm"), **settings)
