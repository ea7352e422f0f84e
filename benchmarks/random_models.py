"""Ask's default models with their real shapes and random weights, for timing where there is no network."""

import json
from pathlib import Path
from unittest import mock

import torch
import transformers as hf
from tokenizers import Tokenizer, pre_tokenizers
from tokenizers.models import WordLevel

from locans import Settings
from locans.ask.wording import Wording
from locans.models.loader import Models

MARKS = ["<pad>", "<unk>", "<|im_start|>", "<end_of_utterance>", "<fake_token_around_image>", "<global-img>"]
IMAGE, VIDEO = "<image>", "<video>"
SCALING = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "rescale_factor": 1 / 255}
TEMPLATE = (
    "<|im_start|>User: {% for part in messages[0].content %}{{ part.text or '<video>' }}{% endfor %}"
    "<end_of_utterance>\nAssistant:"
)


def sizes(width: int, inner: int, layers: int, heads: int) -> dict[str, int]:
    names = "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"
    return dict(zip(names, (width, inner, layers, heads), strict=True))


def write_random_models(folder: Path) -> Settings:
    """Unless that was done before. Each word is one token, and all words are the same one."""
    names = {job: str(folder / job) for job in ("locator", "answerer", "encoder")}
    if (folder / "done").exists():
        return Settings(**names)
    words = Tokenizer(WordLevel({mark: n for n, mark in enumerate([*MARKS, IMAGE, VIDEO])}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.add_special_tokens([*MARKS, IMAGE, VIDEO])
    llama = {"model_type": "llama", "vocab_size": 49280, "num_key_value_heads": 5, "pad_token_id": 0}
    smolvlm = hf.SmolVLMConfig(
        text_config={**sizes(960, 2560, 32, 15), **llama, "max_position_embeddings": 8192},
        vision_config={**sizes(768, 3072, 12, 12), "image_size": 512, "patch_size": 16},
        scale_factor=4,
        image_token_id=len(MARKS),
        pad_token_id=0,
    )
    torch.manual_seed(0)
    for job, architecture, config in [
        (
            "locator",
            hf.SiglipModel,
            hf.SiglipConfig(text_config={"vocab_size": 256000, "bos_token_id": None, "eos_token_id": None}),
        ),
        ("answerer", hf.SmolVLMForConditionalGeneration, smolvlm),
        ("encoder", hf.BertModel, hf.BertConfig(**sizes(384, 1536, 6, 12))),
    ]:
        architecture(config).save_pretrained(names[job])
        words.save(f"{names[job]}/tokenizer.json")
    _stock_processor(words).save_pretrained(folder / "processor")
    for job, resample in (("locator", 2), ("answerer", 1)):
        (folder / job / "preprocessor_config.json").write_text(json.dumps({**SCALING, "resample": resample}))
    (folder / "done").touch()
    return Settings(**names)


def read_every_question_as_open() -> None:
    """A random encoder cannot tell a question's kind, which decides what work is done. It still runs."""

    def read(question: str, models: Models) -> Wording:
        models.encoder.embed_words(question.split())
        return Wording(question, chances={"open": 1.0})

    mock.patch("locans.ask.following.read", read).start()


def _stock_processor(words: Tokenizer) -> hf.SmolVLMProcessor:
    side = {"longest_edge": 512}
    return hf.SmolVLMProcessor(
        hf.SmolVLMImageProcessor(max_image_size=side),
        hf.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", unk_token="<unk>"),
        hf.SmolVLMVideoProcessor(size=side, max_image_size=side),
        image_seq_len=64,
        chat_template=TEMPLATE,
    )
