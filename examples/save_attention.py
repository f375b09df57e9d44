"""Save any causal language model's attention on generated problems, for `exactattn entropy FOLDER`.

python examples/save_attention.py MODEL FOLDER [--problems 32]     (needs the pretrained extra)
"""

import argparse
from pathlib import Path

import numpy as np

from exactattn.attention_entropy.language_model import LanguageModel
from exactattn.studies.word_problems import prompts, word_problems


def save_attention(name, folder, count):
    model = LanguageModel(name)
    folder.mkdir(parents=True)
    np.save(folder / "format.npy", 1)
    for prompt in prompts(word_problems(count), model.encode):
        weights = model.attention(prompt.tokens, prompt.last)
        np.save(folder / f"{prompt.problem}-{prompt.condition}.npy", weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a model's name on the hub, or its folder")
    parser.add_argument("folder", type=Path, help="a new folder for the arrays")
    parser.add_argument("--problems", type=int, default=32)
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already")
    save_attention(options.model, options.folder, options.problems)
