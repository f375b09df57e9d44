"""Times of `equivalent` and `ea.enclose` on code as researchers write it.

python benchmarks/users_code.py [pairs] [sizes] [smollm2]
"""

import copy
import os
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

import exactattn as ea
from proofs_check import equivalent

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from front_ends import model_pairs, numpy_pairs, pairs, torch_pairs

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def timed(work):
    """The result, and the CPU time of this process and its children."""
    before = sum(os.times()[:4])
    return work(), sum(os.times()[:4]) - before


def decide(f, g, shapes, equal, library):
    result, seconds = timed(partial(equivalent, f, g, shapes, library, seconds=180))
    return result.verdict == ("proved" if equal else "refuted"), seconds


def all_pairs():
    groups = {
        "twelve basic pairs": [(x.reference, x.candidate, x.shapes, x.equal, x.library) for x in pairs.PAIRS],
        "more in NumPy": [(*row, "numpy") for row in numpy_pairs.PAIRS.values()],
        "more in PyTorch": [(*row, "torch") for row in torch_pairs.PAIRS.values()],
        **{name: [(*row, ("torch", "numpy"))] for name, row in model_pairs.PAIRS.items()},
    }
    for name, rows in groups.items():
        right, times = zip(*(decide(*row) for row in rows))
        print(
            f"{name}: {sum(right)} of {len(rows)} right, {sum(row[3] for row in rows)} equal; "
            f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s",
            flush=True,
        )


def sizes():
    for tokens, width, block in (8, 4, 2), (12, 8, 4), (16, 8, 4), (24, 8, 8):
        right, seconds = decide(
            pairs.causal, partial(pairs.flash, block=block), [(tokens, width)] * 3, True, "numpy"
        )
        print(
            f"flash, {tokens} tokens of width {width} in tiles of {block}: proved {right}, {seconds:.1f} s",
            flush=True,
        )


def smollm2():
    model = transformers.AutoModel.from_pretrained(
        MODEL, dtype=torch.float32, attn_implementation="eager"
    ).eval()
    text = "Attention is all you need, they said."
    ids = transformers.AutoTokenizer.from_pretrained(MODEL)(text, return_tensors="pt").input_ids[:, :6]
    layer, mask = model.layers[0], torch.full((1, 1, 6, 6), -torch.inf).triu(1)
    with torch.no_grad():
        tokens = model.embed_tokens(ids)
        tables, normed = model.rotary_emb(tokens, torch.arange(6)[None]), layer.input_layernorm(tokens)

    def apply(module, x):
        output = module(
            x, position_embeddings=tuple(t.to(x.dtype) for t in tables), attention_mask=mask.to(x.dtype)
        )
        return output[0] if isinstance(output, tuple) else output

    for name, module, x in ("attention", layer.self_attn, normed), ("whole layer", layer, tokens):
        start = time.process_time()
        balls = ea.enclose(partial(apply, module), x, digits=30)
        seconds, middles = time.process_time() - start, np.array(balls, dtype=float)
        widest = max(ball.radius / abs(ball.mid) for ball in balls.ravel())
        print(f"{name}: {balls.size} entries in {seconds:.1f} s, relative radius at most {float(widest):.0e}")
        wide = copy.deepcopy(module).double()
        with torch.no_grad():
            print(f"  float32 is off by {np.abs(apply(module, x).numpy() - middles).max():.0e}")
            print(f"  float64 is off by {np.abs(apply(wide, x.double()).numpy() - middles).max():.0e}")
            if (
                name == "attention"
            ):  # The eager code takes its softmax in float32, whatever the module's type.
                other = transformers.AutoModel.from_pretrained(
                    MODEL, dtype=torch.float64, attn_implementation="sdpa"
                )
                wide = other.layers[0].self_attn
                print(f"  with sdpa, by {np.abs(apply(wide, x.double()).numpy() - middles).max():.0e}")


if __name__ == "__main__":
    PARTS = {"pairs": all_pairs, "sizes": sizes, "smollm2": smollm2}
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
