from pathlib import Path

import exactattn as ea


def test_eval_writes_a_long_denominator_once(shell):
    ea.save(ea.Softmax(range(300)), "m.json")
    Path("x.csv").write_text("1")
    output = shell("eval m.json x.csv --json").json
    assert [p["exact"] for p in output["probabilities"][-2:]] == ["exp(-1)/Z", "1/Z"]
    assert output["Z"] == " + ".join(["1", *(f"exp(-{k})" for k in range(1, 300))])
    assert output["probabilities"][-1]["value"].startswith("0.63212055882855767840")  # 1 − 1/e
