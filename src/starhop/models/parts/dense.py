"""Linear layers and scores, whose matrix multiplications run in the precision that training has chosen."""

from torch import Tensor, nn
from torch.nn import functional

from starhop.models.kernels import dense as compiled
from starhop.models.kernels import logits as sampled
from starhop.models.kernels.bridge import is_compiled
from starhop.models.kernels.precision import PRECISION, Precision


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if PRECISION.get() is Precision.PLAIN:
        return functional.linear(inputs, weight, bias)
    return compiled.linear(inputs, weight, bias)


def logits(sessions: Tensor, candidates: Tensor) -> Tensor:
    """Every session against every candidate. The result is large, so it is not converted to float32."""
    if is_compiled(sessions) and sampled.is_worth_sampling(len(candidates)):
        return sampled.logits(sessions, candidates)
    if PRECISION.get() is Precision.BFLOAT16:
        return functional.linear(sessions.bfloat16(), candidates.bfloat16())
    return linear(sessions, candidates)


class Linear(nn.Linear):
    """`nn.Linear` for matrices, through `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def add_identities(self, *multiples: float) -> None:
        """Add a multiple of the identity to each square block, so that the layer starts near a plain sum."""
        for block, multiple in zip(self.weight.detach().chunk(len(multiples), 1), multiples, strict=True):
            block.diagonal().add_(multiple)
