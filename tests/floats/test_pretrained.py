import json
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import torch
import torch.nn.utils.prune
import transformers
from safetensors.numpy import save_file

import exactattn as ea
from exactattn.cli import run
from exactattn.studies.layer_recovery import head_errors

DIM = 12  # with two heads, 1/√6 is irrational
SIZES = {"hidden_size": DIM, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 8}
TOKENS = np.random.default_rng(0).standard_normal((5, DIM))
READOUT = np.random.default_rng(1).standard_normal(DIM)


def randomised(module):
    """Fresh models have zero biases and tiny weights, which would hide mistakes."""
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return module.eval()


def tiny(kind, wrapper=transformers.AutoModel, **options):
    config = transformers.AutoConfig.for_model(kind, **SIZES, **options)
    return randomised(wrapper.from_config(config, attn_implementation="eager"))


@torch.no_grad()
def last_output(network, layer, tokens):
    """The layer as transformers itself runs it, in float64."""
    network, X = network.base_model.double(), torch.from_numpy(tokens)[None]
    if network.config.model_type == "gpt2":
        output = network.h[layer].attn(X)[0]
    elif network.config.model_type == "distilbert":
        output = network.transformer.layer[layer].attention(X)[0]
    else:
        block = network.encoder.layer[layer].attention
        output = block.output.dense(block.self(X)[0])
    return output[0, -1].numpy()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *(
            (kind, {})
            for kind in ("bert", "roberta", "xlm-roberta", "camembert", "electra", "distilbert", "gpt2")
        ),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
        ("gpt2", {"scale_attn_weights": False}),
        ("bert", {"wrapper": transformers.AutoModelForSequenceClassification}),
        ("gpt2", {"wrapper": transformers.AutoModelForCausalLM}),
    ],
)
def test_each_family_agrees_with_transformers(tmp_path, kind, options):
    network = tiny(kind, **options)
    network.save_pretrained(tmp_path)
    layer = ea.from_pretrained(tmp_path, layer=1, readout=READOUT)
    assert float(layer(TOKENS)) == pytest.approx(last_output(network, 1, TOKENS) @ READOUT, abs=1e-10)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_formats_and_shards(tmp_path, dtype):
    network = tiny("bert", intermediate_size=4).to(dtype)
    network.save_pretrained(tmp_path, max_shard_size="1KB")
    assert (tmp_path / "model.safetensors.index.json").exists()
    layer = ea.from_pretrained(str(tmp_path), readout=3)
    assert float(layer(TOKENS)) == pytest.approx(last_output(network, 0, TOKENS)[3], abs=1e-10)


def test_a_model_from_the_hub_agrees_with_transformers():
    name, tokens = (
        "sentence-transformers/all-MiniLM-L6-v2",
        np.random.default_rng(0).standard_normal((4, 384)),
    )
    layer = ea.from_pretrained(name, layer=2, readout=7)
    network = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
    assert (layer.dim, len(layer.heads), len(layer.heads[0].factors[1])) == (384, 12, 32)
    assert float(layer.evaluate(tokens, 20)) == pytest.approx(last_output(network, 2, tokens)[7], abs=1e-10)


def write(folder, tensors, **config):
    (folder / "config.json").write_text(
        json.dumps({"model_type": "gpt2", "n_layer": 1, "n_head": 1, "n_embd": 2} | config)
    )
    save_file(tensors, folder / "model.safetensors")
    return folder


def by_hand(**changes):
    tensors = {
        "c_attn.weight": [[0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 3, 4]],
        "c_attn.bias": [0] * 6,
        "c_proj.weight": [[1, 1], [0, 1]],
        "c_proj.bias": [0, 0],
    }
    tensors = {name: np.array(rows, dtype=np.float32) for name, rows in tensors.items()}
    tensors |= {name.replace("__", "."): array for name, array in changes.items()}
    return {f"h.0.attn.{name}": array for name, array in tensors.items() if array is not None}


def test_gpt2_multiplies_from_the_right(tmp_path):
    write(tmp_path, by_hand())
    assert [ea.from_pretrained(tmp_path, readout=i)([[1, 2]]) for i in (0, 1)] == [7, 17]


def test_weights_keep_their_stored_values_whatever_type_the_config_names(tmp_path):
    write(tmp_path, by_hand(c_proj__bias=np.array([0.1, 0])), dtype="bfloat16")
    assert ea.from_pretrained(tmp_path).constant == Fraction(0.1)


def edit_config(folder, *dropped, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: config[key] for key in config.keys() - dropped}))


@pytest.mark.parametrize(
    ("kind", "dropped", "changes", "heads"),
    [
        ("bert", ["num_attention_heads"], {}, 12),
        ("bert", [], {"pruned_heads": {"0": [0]}}, 2),
        ("gpt2", ["n_head"], {"num_attention_heads": 4}, 4),
        ("gpt2", [], {"reorder_and_upcast_attn": True}, 2),
    ],
)
def test_the_configuration_means_what_it_does_in_transformers(tmp_path, kind, dropped, changes, heads):
    tiny(kind).save_pretrained(tmp_path)
    edit_config(tmp_path, *dropped, **changes)
    layer, network = ea.from_pretrained(tmp_path), transformers.AutoModel.from_pretrained(tmp_path)
    assert len(layer.heads) == heads
    assert float(layer(TOKENS)) == pytest.approx(last_output(network, 0, TOKENS)[0], abs=1e-10)


def test_the_configuration_may_name_the_weights(tmp_path):
    write(tmp_path, by_hand(), transformers_weights="tuned.safetensors")
    save_file(by_hand(c_proj__bias=np.array([100.0, 0])), tmp_path / "tuned.safetensors")
    assert ea.from_pretrained(tmp_path)([[1, 2]]) == 107


def test_tensors_outside_the_layer_and_saved_masks_do_not_matter(tmp_path):
    others = {
        "h.0.mlp.c_fc.lora_A": np.ones(2),
        "wte.weight": np.ones(3),
        "h.1.attn.c_proj.lora_A": np.ones(2),
    }
    write(tmp_path, by_hand(masked_bias=np.array(-1e4), bias=np.ones((1, 1, 4, 4))) | others)
    state = torch.get_rng_state()
    assert ea.from_pretrained(tmp_path)([[1, 2]]) == 7
    assert torch.equal(torch.get_rng_state(), state)


def test_shards_in_the_cache_load_offline(tmp_path):
    repository, commit = tmp_path / "models--someone--tiny", "ab" * 20
    network = tiny("bert", intermediate_size=4)
    network.save_pretrained(repository / "snapshots" / commit, max_shard_size="2KB")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    code = "import exactattn as ea; print(float(ea.from_pretrained('someone/tiny')([[1] * 12])))"
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert done.stderr == ""
    assert float(done.stdout) == pytest.approx(last_output(network, 0, np.ones((1, DIM)))[0], abs=1e-10)


@pytest.mark.parametrize(
    ("cause", "tensors", "config", "arguments"),
    [
        ("rotary", {}, {"model_type": "llama", "rope_theta": 10000.0}, {}),
        ("rotary", {}, {"model_type": "roformer"}, {}),
        ("relative", {}, {"model_type": "bert", "position_embedding_type": "relative_key"}, {}),
        ("relative", {}, {"model_type": "mpnet", "relative_attention_num_buckets": 32}, {}),
        ("the types read are", {}, {"model_type": "vit"}, {}),
        ("no configuration that transformers can load", {}, {"model_type": ["vit"]}, {}),
        ("number of heads", {}, {"n_head": 0}, {}),
        ("divisible by num_heads", {}, {"n_head": 3}, {}),
        ("layers 0 to 0", {}, {}, {"layer": 1}),
        ("at least 0", {}, {}, {"layer": -1}),
        ("coordinates 0 to 1", {}, {}, {"readout": 2}),
        ("3 entries", {}, {}, {"readout": [1, 2, 3]}),
        ("whole number", {}, {}, {"readout": 0.5}),
        ("no tensor h.0.attn.c_proj.bias", {"c_proj__bias": None}, {}, {}),
        (
            r"c_proj.weight with shape \(2, 3\), but its config calls for \(2, 2\)",
            {"c_proj__weight": np.ones((2, 3))},
            {},
            {},
        ),
        ("c_attn.weight with shape", {"c_attn__weight": np.ones(6)}, {}, {}),
        ("quantized", {"c_proj__weight": np.ones((2, 2), dtype=np.int8)}, {}, {}),
        ("quantized", {}, {"quantization_config": {"quant_method": "gptq"}}, {}),
        ("c_attn.lora_A, which its architecture does not use", {"c_attn__lora_A": np.ones(2)}, {}, {}),
        ("not finite", {"c_proj__bias": np.array([0, np.nan])}, {}, {}),
    ],
)
def test_refusals(tmp_path, cause, tensors, config, arguments):
    with pytest.raises(ea.InputError, match=cause):
        ea.from_pretrained(write(tmp_path, by_hand(**tensors), **config), **arguments)


def test_bad_folders(tmp_path):
    def refused(cause, source=tmp_path):
        with pytest.raises(ea.InputError, match=cause):
            ea.from_pretrained(source)

    refused("no folder", tmp_path / "absent")
    refused("no folder", "./absent/model")
    refused("hub name or its folder", None)
    refused("no config.json")
    weights = write(tmp_path, by_hand()) / "model.safetensors"
    refused("is a file", weights)
    weights.write_bytes(weights.read_bytes()[:-5])
    refused("SafetensorError")
    weights = weights.rename(tmp_path / "model.fp16.safetensors")
    refused("no model.safetensors, only model.fp16.safetensors")
    weights.rename(tmp_path / "adapter_model.bin")
    refused("pickled weights are refused")
    save_file({"wte.weight": np.ones((1, 2))}, tmp_path / "first.safetensors")
    for shard, cause in (
        ("adapter_model.bin", "pickled weights are refused"),
        ("second.safetensors", "lacks the shard second.safetensors, which its index names"),
        ("first.safetensors", "no tensor h.0.attn.c_attn.bias in the shards that its index names"),
    ):
        index = {"metadata": {}, "weight_map": dict.fromkeys(by_hand(), shard)}
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
        refused(cause)
    edit_config(tmp_path, transformers_weights="adapter_model.bin")
    refused("pickled weights are refused")
    (write(tmp_path, by_hand()) / "adapter_config.json").write_text("{}")
    refused("merge the adapter")


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    write(tmp_path, by_hand(), model_type="theirs", auto_map={"AutoConfig": "theirs.Config"})
    with pytest.raises(ea.InputError, match="custom code"):
        ea.from_pretrained(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("bias", [True, False])
def test_from_torch_agrees_with_torch(bias):
    module, X = randomised(torch.nn.MultiheadAttention(DIM, 2, bias=bias)), torch.from_numpy(TOKENS)
    layer = ea.from_torch(module, READOUT)
    expected = module.double()(X, X, X)[0][-1].detach().numpy() @ READOUT
    assert float(layer(TOKENS)) == pytest.approx(expected, abs=1e-10)


class Windowed(torch.nn.MultiheadAttention):
    def forward(self, query, key, value):
        return super().forward(query, key[-256:], value[-256:])


class Clipped(torch.nn.MultiheadAttention):
    def forward(self, query, key, value):
        return super().forward(query, key, value.clamp(-8, 8))


def hooked(*sizes):
    module = torch.nn.MultiheadAttention(*sizes)
    module.register_forward_hook(lambda _, inputs, outputs: (outputs[0] * (1 + 1e-6), None))
    return module


@pytest.mark.parametrize("make", [Windowed, Clipped, hooked, torch.ao.nn.quantizable.MultiheadAttention])
def test_a_module_that_computes_something_else_is_refused(make):
    with pytest.raises(ea.InputError, match="does not compute plain attention"):
        ea.from_torch(randomised(make(4, 2)))


def test_the_module_is_left_as_it_was():
    module = randomised(torch.nn.MultiheadAttention(DIM, 2, dropout=0.5, batch_first=True)).train()
    torch.nn.utils.prune.l1_unstructured(module, "in_proj_weight", 0.5)
    module.in_proj_weight_orig.data *= 2  # as a step of training would, after the last forward pass
    before = module.in_proj_weight
    layer = ea.from_torch(module)
    assert module.training and module.in_proj_weight is before
    assert {weight.dtype for weight in module.parameters()} == {torch.float32}
    X = torch.from_numpy(TOKENS)
    assert float(layer(TOKENS)) == pytest.approx(module.double().eval()(X, X, X)[0][-1, 0].item(), abs=1e-10)


def test_torch_stacks_its_projections():
    module = torch.nn.MultiheadAttention(2, 2, bias=False)
    module.in_proj_weight.data = torch.tensor([[1.0, 0], [0, 1], [1, 1], [1, -1], [2, 3], [5, 7]])
    module.out_proj.weight.data = torch.eye(2)
    outputs = [ea.from_torch(module, i)([[1, 0], [0, 1]]) for i in (0, 1)]
    assert outputs == [Fraction(5, 2), 5 + 2 / (ea.exp(2) + 1)]


@pytest.mark.parametrize(
    "options", [{"kdim": 3}, {"add_bias_kv": True}, {"add_zero_attn": True}, {"device": "meta"}]
)
def test_torch_modules_that_are_refused(options):
    with pytest.raises(ea.InputError, match=next(iter(options))):
        ea.from_torch(torch.nn.MultiheadAttention(4, 2, **options))
    with pytest.raises(ea.InputError, match="not a Linear"):
        ea.from_torch(torch.nn.Linear(2, 2))


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-11), ("float32", 1e-4)])
def test_torch_itself_as_the_oracle(precision, tolerance):
    module = randomised(torch.nn.MultiheadAttention(8, 2)).to(getattr(torch, precision))

    def oracle(tokens):
        X = torch.from_numpy(np.asarray(tokens, dtype=precision))
        return module(X, X, X)[0][-1, 0]

    result = ea.recover(oracle, 8, max_heads=4, precision=precision, biases=True)
    assert ea.parameter_distance(result.model, ea.from_torch(module)) < min(tolerance, 100 * result.error)


def test_biases_survive_a_file(tmp_path):
    layer = ea.from_torch(randomised(torch.nn.MultiheadAttention(4, 2)))
    ea.save(layer, tmp_path / "layer.json")
    assert ea.load(tmp_path / "layer.json") == layer
    assert layer != ea.Attention([(head.W, head.v) for head in layer.heads], constant=layer.constant)


def test_head_errors_by_hand():
    true = ea.Attention([([[4]], [1], [2]), ([[-2]], [10])])
    found = ea.Attention([([[-2]], [11], ["1/2"]), ([[5]], [1], [1])])
    assert [(e.head, e.W, e.v, e.b) for e in head_errors(found, true)] == [
        (0, 0.25, 0, 0.5),
        (1, 0, 0.1, 0.5),
    ]


def test_recover_layer_command(tmp_path, capsys):
    config = transformers.GPT2Config(n_embd=32, n_head=4, n_layer=1, vocab_size=8)
    randomised(transformers.GPT2Model(config)).save_pretrained(tmp_path)
    found = tmp_path / "found.json"
    assert run(["recover-layer", str(tmp_path), "--readout", "2", "--json", "-o", str(found)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [row["head"] for row in report["relative_errors"]] == [0, 1, 2, 3]
    assert max(row[part] for row in report["relative_errors"] for part in "Wvb") < 1e-7
    assert ea.parameter_distance(ea.load(found), ea.from_pretrained(tmp_path, readout=2)) < 1e-8
    assert run(["recover-layer", str(tmp_path), "--layer", "1"]) == 2
    assert "layers 0 to 0" in capsys.readouterr().err
    before = (tmp_path / "config.json").read_bytes()
    assert run(["recover-layer", str(tmp_path), "-o", str(tmp_path / "config.json")]) == 2
    assert "also an input" in capsys.readouterr().err
    assert (tmp_path / "config.json").read_bytes() == before
