"""The device, precision and processes of a training run."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as distributed
from torch.nn.attention import SDPBackend, sdpa_kernel

from lowres_mt.errors import require
from lowres_mt.runtime.compute import Compute, cpu_flags, usable_cores
from lowres_mt.runtime.gpus import choose_torch_device


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    threads: int
    rank: int
    processes: int

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes."""
        return self.rank == 0

    def agree[Value](self, value: Value) -> Value:
        """The leader's value, in every process. The others wait here for it."""
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def describe(self) -> dict[str, Any]:
        return {
            "device": self.device.type,
            "precision": str(self.dtype).removeprefix("torch."),
            "threads": self.threads,
            "processes": self.processes,
            "torch": str(torch.__version__),
        }


@contextmanager
def open_hardware(compute: Compute) -> Iterator[Hardware]:
    """Join the other processes if torchrun started this one. Torch's threads and seeds are put back afterwards."""
    require(compute.precision in ("auto", "bfloat16", "float32"), "Training runs in bfloat16 or float32.")
    cuda = choose_torch_device(compute.device, torch.cuda.is_available()) == "cuda"
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if cuda else torch.device("cpu")
    if compute.precision != "auto":
        low = compute.precision == "bfloat16"
    elif cuda:
        low = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        low = not cpu_flags().isdisjoint({"avx512_bf16", "amx_bf16"})
    threads = compute.threads or max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    with ExitStack() as stack:
        if cuda:
            stack.enter_context(torch.cuda.device(device))
            # Not cuDNN's attention, which makes a plan for each new shape of batch: an update takes half as long again.
            stack.enter_context(sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]))
        stack.enter_context(torch.random.fork_rng([device] if cuda else []))
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        if (
            int(os.environ.get("WORLD_SIZE", 1)) > 1
            and "MASTER_ADDR" in os.environ
            and not distributed.is_initialized()
        ):
            # The others wait while the leader prepares the data, which with a teacher can take days.
            distributed.init_process_group("nccl" if cuda else "gloo", timeout=timedelta(days=7))
            stack.callback(distributed.destroy_process_group)
        place = (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
        yield Hardware(device, torch.bfloat16 if low else torch.float32, threads, *place)
