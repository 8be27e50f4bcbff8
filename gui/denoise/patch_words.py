"""What the plots of a patch show, in sentences."""

import math
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.wording import counted, power_of_ten

if TYPE_CHECKING:
    from bayeslens.engine.denoising.patchwise.explanation import BlockMaps, PatchExplanation

_DOUBTFUL = (0.1, 0.9)


def why_map_differs(patch: "PatchExplanation") -> str:
    total, kept, atoms = patch.sizes.total, patch.map_size, patch.inclusion.size
    likeliest, own = int(total.argmax()), _chance(patch.sizes.likeliest[kept])
    keeps = f"all {atoms} atoms" if kept == atoms else counted(kept, "atom")
    if math.comb(atoms, likeliest) <= math.comb(atoms, kept):
        return (
            f"MAP keeps {keeps}: the likeliest set, with a chance of {own}. It ignores every other set, "
            f"while MMSE weighs them all, and expects {patch.inclusion.sum():.1f} atoms."
        )
    rivals = "only" if kept in (0, atoms) else "best"
    return (
        f"The likeliest size is {likeliest}, yet MAP keeps {keeps}. It picks one set, and the "
        f"{_chance(total[likeliest])} of size {likeliest} is split among {_many(math.comb(atoms, likeliest))} sets. "
        f"None of those reaches the {own} of the {rivals} set of size {kept}."
    )


def doubts(patch: "PatchExplanation") -> str:
    doubtful = np.count_nonzero((patch.inclusion > _DOUBTFUL[0]) & (patch.inclusion < _DOUBTFUL[1]))
    return (
        f"{counted(int(doubtful), 'atom is', 'atoms are')} in doubt. MAP keeps or drops such an atom, and MMSE keeps "
        f"a share. Its expected error is {patch.expected_error:.3g} a pixel."
    )


def across_the_image(maps: "BlockMaps", atoms: int) -> str:
    """Empty unless MAP goes to the extremes in most blocks."""
    few, all_of_them = np.mean(maps.map_size <= 1), np.mean(maps.map_size == atoms)
    if few + all_of_them < 0.5 or min(few, all_of_them) < 0.005:
        return ""
    return (
        f"Here MAP keeps at most one atom in {few:.0%} of the blocks, and all {atoms} in {all_of_them:.0%}. "
        "It picks one set of atoms, and the chance of a middle size is split among too many sets for any to win."
    )


def _chance(probability: float) -> str:
    if probability > 0.995:
        return "nearly 100%"
    return (
        f"{100 * probability:.2g}%" if probability >= 1e-5 else f"1 in {_many(1 / max(probability, 1e-300))}"
    )


def _many(count: float) -> str:
    if count < 1e6:
        return f"{count:,.0f}"
    digit, _, power = f"{count:.0e}".partition("e")
    return f"{digit}×" * (digit != "1") + power_of_ten(int(power))
