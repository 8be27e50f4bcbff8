"""The training loop: Muon on the inner convolutions and Adam on the rest, seeded step by step, and resumable."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

_WARM_STEPS = 100
# The rate falls to zero over this last share of the steps.
_DECAY_SHARE = 0.7
_ADAM_RATE_SHARE = 0.15
_WEIGHT_DECAY = 0.05
_SAVE_EVERY = 500


def train(
    network: nn.Module,
    loss_of_batch: Callable[[np.random.Generator, float], Tensor],
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
) -> None:
    """Train in place, going on from `checkpoint` if it exists. The loss is told the share of the steps done."""
    named = dict(network.named_parameters())
    inner = [named.pop(name) for name in list(named) if name.endswith("matrix")]
    optimisers = {
        torch.optim.Muon(inner, weight_decay=_WEIGHT_DECAY): rate,
        torch.optim.Adam(named.values(), betas=(0.9, 0.99), fused=True): rate * _ADAM_RATE_SHARE,
    }
    parts, first = [network, *optimisers], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        first = saved["step"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)
    losses, started = [], time.monotonic()
    for step in range(first + 1, steps + 1):
        share = min(step / _WARM_STEPS, 1, (steps + 1 - step) / (_DECAY_SHARE * steps))
        loss = loss_of_batch(np.random.default_rng([seed, step]), step / steps)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
        for optimiser, full_rate in optimisers.items():
            optimiser.param_groups[0]["lr"] = full_rate * share
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
        if step % _SAVE_EVERY == 0 or step == steps:
            draft = checkpoint.with_suffix(".part")
            torch.save({"step": step, "states": [part.state_dict() for part in parts]}, draft)
            draft.replace(checkpoint)
            minutes = (time.monotonic() - started) / 60
            print(f"Step {step} of {steps}: loss {np.mean(losses):.4f} after {minutes:.1f} min", flush=True)
            losses.clear()


def as_batch(crops: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(crops)).to(torch.float32, memory_format=torch.channels_last)


def predict(network: nn.Module, inputs: Tensor) -> Tensor:
    """In bfloat16, which trains three times as fast on processors that have it."""
    with torch.autocast(inputs.device.type, torch.bfloat16):
        return network(inputs.contiguous(memory_format=torch.channels_last)).float()
