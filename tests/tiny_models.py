"""SigLIP2, SmolVLM2 and other families of answerers, with random weights, made without any download."""

import json

import torch
import transformers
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


def byte_tokenizer(marks):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(marks)
    return tokenizer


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
    tokenizer = byte_tokenizer(MARKS)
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


CHAT_MARKS = ["<pad>", "<end>", "<start>", "<stop>", "<image>", "<video>"]
PAD, END, START, STOP, IMAGE, VIDEO = range(256, 262)
TEXT = {**WORDS, "num_key_value_heads": 2, "eos_token_id": END, "initializer_range": 0.1}
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}: {% for part in message.content %}"
    "{% if part.type == 'text' %}{{ part.text }}{% else %}PICTURE{% endif %}{% endfor %}<end>{% endfor %}"
    "assistant: "
)


def _qwen(tokenizer):
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3]}
    config = transformers.Qwen3VLConfig(
        text_config={**TEXT, "head_dim": 16, "rope_parameters": rope},
        vision_config={
            **{"depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2},
            **{"out_hidden_size": 64, "deepstack_visual_indexes": [0], "num_position_embeddings": 16},
        },
        **{"image_token_id": IMAGE, "video_token_id": VIDEO},
        **{"vision_start_token_id": START, "vision_end_token_id": STOP},
    )
    processor = transformers.Qwen3VLProcessor(
        transformers.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 1024, "longest_edge": 4096}),
        tokenizer(vision_start_token="<start>", vision_end_token="<stop>"),
        transformers.Qwen3VLVideoProcessor(),
    )
    return config, processor, "<start><image><stop>"


def _gemma(tokenizer):
    config = transformers.Gemma3Config(
        text_config={**TEXT, "head_dim": 16},
        vision_config={**TOWER, "image_size": 32, "patch_size": 8},
        mm_tokens_per_image=4,
        **{"boi_token_index": START, "eoi_token_index": STOP, "image_token_index": IMAGE},
    )
    processor = transformers.Gemma3Processor(
        transformers.Gemma3ImageProcessor(size={"height": 32, "width": 32}),
        tokenizer(boi_token="<start>", eoi_token="<stop>"),
        image_seq_length=4,
    )
    return config, processor, "<start>"


def _internvl(tokenizer):
    config = transformers.InternVLConfig(
        text_config={**TEXT, "model_type": "qwen2"},
        vision_config={**TOWER, "image_size": 32, "patch_size": 8},
        image_token_id=IMAGE,
    )
    processor = transformers.InternVLProcessor(
        transformers.GotOcr2ImageProcessor(size={"height": 32, "width": 32}),
        tokenizer(start_image_token="<start>", end_image_token="<stop>", context_image_token="<image>"),
        transformers.InternVLVideoProcessor(),
        image_seq_length=4,
    )
    return config, processor, "<image>"


def _llava(tokenizer):
    config = transformers.LlavaOnevisionConfig(
        text_config={**TEXT, "model_type": "qwen2"},
        vision_config={**TOWER, "model_type": "siglip_vision_model", "image_size": 32, "patch_size": 8},
        **{"image_token_index": IMAGE, "video_token_index": VIDEO, "image_grid_pinpoints": [[32, 64]]},
    )
    processor = transformers.LlavaOnevisionProcessor(
        transformers.LlavaOnevisionImageProcessor(
            size={"height": 32, "width": 32}, image_grid_pinpoints=[[32, 64]]
        ),
        tokenizer(),
        transformers.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
    )
    return config, processor, "<image>"


FAMILIES = {"qwen": _qwen, "gemma": _gemma, "internvl": _internvl, "llava": _llava}


def write_tiny_answerer(folder, family):
    """Qwen3-VL, Gemma 3, InternVL or LLaVA-OneVision, with the family's real processor."""

    def tokenizer(**marks):
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=byte_tokenizer(CHAT_MARKS),
            pad_token="<pad>",
            eos_token="<end>",
            extra_special_tokens={"image_token": "<image>", "video_token": "<video>", **marks},
        )

    torch.manual_seed(0)
    config, processor, picture = FAMILIES[family](tokenizer)
    config.tie_word_embeddings = config.text_config.tie_word_embeddings = False  # or it repeats one token
    model = transformers.AutoModelForImageTextToText.from_config(config)
    model.lm_head.weight.data[90:] = 0  # so that it writes plain letters, and never ends
    for name, weight in model.named_parameters():
        if "mm_input_projection" in name:  # Gemma's starts at zero, which would hide the pictures
            weight.data.normal_(std=0.1)
    model.save_pretrained(folder)
    processor.chat_template = TEMPLATE.replace("PICTURE", picture)
    processor.save_pretrained(folder)
    return str(folder)
