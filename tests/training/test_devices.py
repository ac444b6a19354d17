from unittest import mock

import pytest
import torch

from starhop.errors import TrainingError
from starhop.models.kernels.precision import Precision
from starhop.training.devices import choose_device, fastest_precision
from tests.builders import CPU

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def install_card(monkeypatch, capability, targets):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: targets)


@pytest.mark.parametrize(
    ("capability", "targets", "chosen"),
    [
        ((6, 1), CUDA_13, "cpu"),
        ((7, 0), CUDA_13, "cpu"),
        ((7, 5), CUDA_13, "cuda"),
        ((8, 9), CUDA_13, "cuda"),
        ((13, 0), CUDA_13, "cuda"),
        ((12, 0), ["sm_80", "sm_90"], "cpu"),
        ((9, 0), ["sm_90a"], "cuda"),
        ((10, 3), ["sm_100a"], "cpu"),
        ((10, 3), ["sm_100f"], "cuda"),
        ((9, 4), ["gfx90a", "gfx942"], "cuda"),
    ],
)
def test_auto_takes_only_a_card_that_the_build_has_kernels_for(monkeypatch, capability, targets, chosen):
    install_card(monkeypatch, capability, targets)
    assert choose_device("auto").type == chosen


def test_asking_for_an_unsupported_card_names_the_cause_and_the_remedy(monkeypatch):
    install_card(monkeypatch, (6, 1), CUDA_13)
    with pytest.raises(TrainingError, match=r"capability is 6\.1\. Use --device cpu"):
        choose_device("cuda")


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
@pytest.mark.parametrize(
    ("operators", "precision"),
    [
        (torch.ops.mkldnn, Precision.ONEDNN),
        (object(), Precision.PLAIN),
        (mock.Mock(_linear_pointwise=mock.Mock(side_effect=RuntimeError)), Precision.PLAIN),
        (mock.Mock(_linear_pointwise=lambda left, right, *rest: left @ right), Precision.PLAIN),
    ],
    ids=["as it is", "removed", "other arguments", "other results"],
)
def test_the_private_operator_is_used_only_if_it_works(monkeypatch, operators, precision):
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", lambda: {"sse4a": True, "avx512f": True})
    monkeypatch.setattr(torch.ops, "mkldnn", operators)
    assert fastest_precision.__wrapped__(CPU, bfloat16=False) is precision
