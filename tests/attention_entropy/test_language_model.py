import json
import runpy
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from exactattn.attention_entropy.language_model import LanguageModel
from exactattn.cli import run
from exactattn.errors import InputError
from exactattn.studies.word_problems import word_problems

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")


def tiny_model(folder, kind="gpt2", **options):
    """A random model, with weights large enough that every part of the forward pass matters."""
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 3, "num_attention_heads": 2, "hidden_size": 8, "vocab_size": 400}
    config = transformers.AutoConfig.for_model(kind, **sizes | options, bos_token_id=0, eos_token_id=0)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=1)
    model.save_pretrained(folder)
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(map("".join, word_problems(20)), vocab_size=399, show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    configure_tokenizer(folder)
    return model


def configure_tokenizer(folder, **options):
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "GPT2Tokenizer"} | options))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
        ("gpt2", {"is_causal": False}),
        ("llama", {"intermediate_size": 8, "num_key_value_heads": 1}),
    ],
)
def test_the_command_reports_the_entropy_of_what_transformers_computes(tmp_path, capsys, kind, options):
    reference, causal = tiny_model(tmp_path, kind, **options), options.get("is_causal", True)
    configure_tokenizer(tmp_path, add_prefix_space=True)
    tokenizer, entropies = transformers.AutoTokenizer.from_pretrained(tmp_path), []
    for question, _, answer in word_problems(2):
        tokens, start = tokenizer.encode(question + answer), len(tokenizer.encode(question))
        with torch.no_grad():
            weights = torch.cat(reference(torch.tensor([tokens]), output_attentions=True).attentions)
        keys = torch.arange(1, len(tokens) + 1) if causal else torch.tensor(len(tokens))
        entropies.append((torch.special.entr(weights).sum(-1) / keys.log())[..., start:].mean().item())
    assert run(["entropy", str(tmp_path), "--problems", "2", "--json"]) == 0
    contrasts = json.loads(capsys.readouterr().out)["models"][0]["contrasts"]
    (found,) = (c["before"] for c in contrasts if (c["name"], c["reduce"]) == ("all rows", "mean"))
    assert found == pytest.approx(np.mean(entropies), abs=1e-5)


def test_a_beginning_of_text_token_opens_each_prompt_once(tmp_path):
    tiny_model(tmp_path)
    configure_tokenizer(tmp_path, bos_token="<s>", add_bos_token=True)
    tokenizer = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    tokenizer.add_special_tokens(["<s>"])
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    assert LanguageModel(str(tmp_path)).attention([5, 6, 7], 2).shape == (3, 2, 2, 4)


def test_arrays_saved_by_the_example_agree_with_our_own_run(tmp_path, capsys):
    tiny_model(tmp_path / "model")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "save_attention.py"))
    example["save_attention"](str(tmp_path / "model"), tmp_path / "arrays", 3)
    assert (
        run(["entropy", str(tmp_path / "model"), str(tmp_path / "arrays"), "--problems", "3", "--json"]) == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert len(found["comparison"]) == 6
    assert all(np.abs(contrast["by_head"]["mean"]).max() < 1e-5 for contrast in found["comparison"])
    assert found["models"][0]["contrasts"][0]["change"]["mean"] < -1e-3


@pytest.mark.parametrize(
    ("dropped", "added", "cause"),
    [
        ("transformer.h.1.mlp.c_fc.bias", None, "no tensor transformer.h.1.mlp.c_fc.bias"),
        (None, "transformer.h.0.attn.c_attn.lora_A", "merge the adapter"),
        ("transformer.ln_f.weight", "score.weight", None),
    ],
)
def test_a_weight_may_be_missing_or_unused_only_where_attention_does_not_see_it(
    tmp_path, dropped, added, cause
):
    tiny_model(tmp_path)
    expected = LanguageModel(str(tmp_path)).attention([5, 6, 7], 2)
    tensors = {
        key: value for key, value in load_file(tmp_path / "model.safetensors").items() if key != dropped
    }
    save_file(tensors | ({added: np.ones(2)} if added else {}), tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=cause) if cause else nullcontext():
        assert (LanguageModel(str(tmp_path)).attention([5, 6, 7], 2) == expected).all()


@pytest.mark.parametrize(
    ("options", "tokenizer", "cause"),
    [
        ({"n_positions": 8}, None, "reads at most 8"),
        ({"vocab_size": 20}, None, "knows only 20"),
        ({"kind": "bert", "intermediate_size": 4}, None, "not a causal language model"),
        ({}, "{", "no tokenizer"),
        ({}, "", "no tokenizer"),
    ],
)
def test_a_model_that_cannot_be_measured_is_refused(tmp_path, capsys, options, tokenizer, cause):
    tiny_model(tmp_path, **options)
    if tokenizer is not None:
        (tmp_path / "tokenizer.json").unlink()
    if tokenizer:
        (tmp_path / "tokenizer.json").write_text(tokenizer)
    assert run(["entropy", str(tmp_path), "--problems", "2"]) == 2
    assert cause in capsys.readouterr().err
