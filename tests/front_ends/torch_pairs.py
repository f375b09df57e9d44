"""PyTorch code in many styles. Each row of PAIRS is two functions, shapes, and whether they are equal."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call

sdpa, causal = F.scaled_dot_product_attention, partial(F.scaled_dot_product_attention, is_causal=True)


def tutorial(q, k, v, fill=-math.inf):
    scores = torch.matmul(q, k.transpose(-2, -1)) / torch.sqrt(torch.tensor(q.size(-1), dtype=torch.float32))
    mask = torch.tril(torch.ones(q.size(-2), k.size(-2)))
    return F.softmax(scores.masked_fill(mask == 0, fill), dim=-1) @ v


def additive_mask(q, k, v):
    mask = (1.0 - torch.ones(q.size(-2), k.size(-2), dtype=q.dtype).tril()) * torch.finfo(q.dtype).min
    scores = torch.einsum("bhqd,bhkd->bhqk", q * q.size(-1) ** -0.5, k) + mask
    weights = F.dropout(F.softmax(scores, -1, dtype=torch.float32).to(q.dtype), 0.1, training=False)
    return torch.einsum("bhqk,bhkd->bhqd", weights, v)


def tiled(q, k, v, rescale=True):
    n = q.size(-2)
    m = q.new_full((*q.shape[:-1], 1), -torch.inf)
    total, acc = torch.zeros_like(m), torch.zeros_like(v)
    for start, keys, values in zip(range(0, n, 2), k.split(2, -2), v.split(2, -2)):
        s = (q @ keys.mT).mul_(math.log2(math.e) / math.sqrt(q.size(-1)))
        s.masked_fill_(torch.arange(n)[:, None] < start + torch.arange(keys.size(-2)), -torch.inf)
        new = torch.max(m, s.max(dim=-1, keepdim=True).values)
        p, alpha = torch.exp2(s - new), torch.exp2(m - new)
        total.mul_(alpha).add_(p.sum(-1, keepdim=True))
        acc = (acc * alpha if rescale else acc) + p @ values
        m.copy_(new)
    return acc.div_(total)


def ring(q, k, v):
    out = lse = None
    for keys, values in zip(k.chunk(2, -2), v.chunk(2, -2)):
        s = q @ keys.mT / math.sqrt(q.size(-1))
        part, log = s.softmax(-1) @ values, s.logsumexp(-1, keepdim=True)
        if out is None:
            out, lse = part, log
        else:
            out, lse = out - torch.sigmoid(log - lse) * (out - part), lse - F.logsigmoid(lse - log)
    return out


class Decoder(nn.Module):
    def __init__(self, top_left=False):
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, 2, 4, 2))
        self.values, self.top_left = None, top_left

    def forward(self, q, k, v):
        out = []
        for t in range(q.size(2)):
            self.keys.index_copy_(2, torch.tensor([t]), k[:, :, t : t + 1].float())
            new = v[:, :, t : t + 1]
            self.values = new if self.values is None else torch.cat([self.values, new], dim=2)
            out.append(
                sdpa(q[:, :, [t]], self.keys[:, :, : t + 1].to(q), self.values, is_causal=self.top_left)
            )
        return torch.cat(out, dim=2)


MULTIHEAD = nn.MultiheadAttention(4, 2, batch_first=True).eval()


def by_module(x, w, b, o, c, need_weights=False):
    weights = {"in_proj_weight": w, "in_proj_bias": b, "out_proj.weight": o, "out_proj.bias": c}
    mask = nn.Transformer.generate_square_subsequent_mask(x.size(1), dtype=x.dtype)
    return functional_call(MULTIHEAD, weights, (x, x, x), {"attn_mask": mask, "need_weights": need_weights})[
        0
    ]


def by_fresh_module(x, w, b, o, c):
    layer = nn.MultiheadAttention(4, 2, batch_first=True, dtype=x.dtype)
    layer.in_proj_weight.copy_(w)
    layer.in_proj_bias.data = b
    layer.out_proj.weight, layer.out_proj.bias = nn.Parameter(o), nn.Parameter(c)
    return layer(x, x, x, attn_mask=torch.ones(3, 3, dtype=torch.bool).triu(1))[0]


def by_hand(x, w, b, o, c):
    batch, n, width = x.shape
    q, k, v = (part.view(batch, n, 2, -1).transpose(1, 2) for part in F.linear(x, w, b).split(width, dim=2))
    return F.linear(causal(q, k, v).transpose(1, 2).contiguous().view(batch, n, width), o, c)


def with_own_parameters(x):
    layer = MULTIHEAD
    return by_hand(x, layer.in_proj_weight, layer.in_proj_bias, layer.out_proj.weight, layer.out_proj.bias)


def module_itself(x):
    return MULTIHEAD(x, x, x, attn_mask=torch.ones(3, 3, dtype=torch.bool).triu(1), need_weights=False)[0]


def repeat_kv(x, count):
    batch, heads, n, width = x.shape
    return x[:, :, None].expand(batch, heads, count, n, width).reshape(batch, heads * count, n, width)


def angles(x, offset=0):
    inverse = 1.0 / (10000 ** (torch.arange(0, x.size(-1), 2).float() / x.size(-1)))
    return torch.outer(torch.arange(x.size(-2)).float() + offset, inverse)


def rotate_half(x, sign=-1):
    return torch.cat((sign * x[..., x.shape[-1] // 2 :], x[..., : x.shape[-1] // 2]), dim=-1)


def rotated(q, k, v, sign=-1, offset=0):
    table = torch.cat([angles(q, offset)] * 2, -1)
    return causal(*(x * table.cos() + rotate_half(x, sign) * table.sin() for x in (q, k)), v)


def rotated_as_complex(q, k, v):
    turn = torch.complex(angles(q).cos(), angles(q).sin())
    pairs = (torch.view_as_complex(torch.stack(x.chunk(2, -1), -1)) for x in (q, k))
    return causal(*(torch.view_as_real(x * turn).flatten(-2) for x in pairs), v)


def padded(q, k, v):
    keep = torch.arange(k.size(-2) + 1) < k.size(-2)
    return sdpa(q, F.pad(k, (0, 0, 0, 1)), F.pad(v, (0, 0, 0, 1), value=7.0), attn_mask=keep[None])


def padded_without_mask(q, k, v):
    return sdpa(q, F.pad(k, (0, 0, 0, 1)), F.pad(v, (0, 0, 0, 1)))


def features(x):
    return F.elu(x) + 1


def linear_parallel(q, k, v):
    s = (features(q) @ features(k).mT).tril()
    return s @ v / (s.sum(-1, keepdim=True) + 1e-6)


def linear_recurrent(q, k, v):
    state, norm, out = 0, 0, []
    for a, b, c in zip(features(q), features(k), v):
        state, norm = state + torch.outer(b, c), norm + b
        out.append(a @ state / (a @ norm + 1e-6))
    return torch.stack(out)


def layer_normed(q, k, v):
    return sdpa(F.layer_norm(q, q.shape[-1:]), F.rms_norm(k, k.shape[-1:], eps=1e-6), v)


def normed_by_hand(q, k, v, unbiased=False):
    q = (q - q.mean(-1, keepdim=True)) / (q.var(-1, unbiased=unbiased, keepdim=True) + 1e-5).sqrt()
    return sdpa(q, k * torch.rsqrt(k.pow(2).mean(-1, keepdim=True) + 1e-6), v)


def top_two(q, k, v):
    s = q @ k.mT / math.sqrt(q.size(-1))
    return s.masked_fill(s < s.topk(2).values[..., -1:], -math.inf).softmax(-1) @ v


HEADS, WIDE, FLAT = [(1, 2, 4, 2)] * 3, [(1, 1, 3, 4)] * 3, [(3, 2)] * 3
WEIGHTS, GROUPS = [(1, 3, 4), (12, 4), (12,), (4, 4), (4,)], [(1, 4, 3, 2), (1, 2, 3, 2), (1, 2, 3, 2)]

PAIRS = {
    "tutorial": (causal, tutorial, HEADS, True),
    "tutorial-1e9": (causal, partial(tutorial, fill=-1e9), HEADS, False),
    "tutorial-finfo": (causal, partial(tutorial, fill=torch.finfo(torch.bfloat16).min), HEADS, True),
    "inference-mode": (by_hand, torch.inference_mode()(lambda *arrays: by_module(*arrays)), WEIGHTS, True),
    "additive-mask": (causal, additive_mask, HEADS, True),
    "tiled": (causal, tiled, [(1, 2, 5, 3)] * 3, True),
    "tiled-not-rescaled": (causal, partial(tiled, rescale=False), HEADS, False),
    "ring": (sdpa, ring, HEADS, True),
    "decoder": (causal, Decoder(), HEADS, True),
    "decoder-top-left": (causal, Decoder(top_left=True), HEADS, False),
    "multihead": (by_hand, by_module, WEIGHTS, True),
    "multihead-made-inside": (by_hand, by_fresh_module, WEIGHTS, True),
    "multihead-parameters": (with_own_parameters, module_itself, WEIGHTS[:1], True),
    "repeat-kv": (
        partial(sdpa, enable_gqa=True),
        lambda q, k, v: sdpa(q, repeat_kv(k, 2), repeat_kv(v, 2)),
        GROUPS,
        True,
    ),
    "complex-rotary": (rotated, rotated_as_complex, WIDE, True),
    "rotary-sign": (rotated, partial(rotated, sign=1), WIDE, False),
    "padded": (sdpa, padded, HEADS, True),
    "padding-not-masked": (sdpa, padded_without_mask, HEADS, False),
    "unscaled": (sdpa, partial(sdpa, scale=1.0), HEADS, False),
    "linear": (linear_parallel, linear_recurrent, FLAT, True),
    "normed": (layer_normed, normed_by_hand, [(2, 3)] * 3, True),
    "unbiased-variance": (layer_normed, partial(normed_by_hand, unbiased=True), [(2, 3)] * 3, False),
    "top-two": (sdpa, top_two, [(1, 2), (3, 2), (3, 2)], False),
}
