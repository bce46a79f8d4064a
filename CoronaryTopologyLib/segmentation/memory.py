"""Running out of memory, as a message."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ..errors import InputError


@contextmanager
def memory_explained(
    work: str,
    remedy: str = "Close other programs, or crop the CTA to the heart. To run without the GPU, set "
    "CUDA_VISIBLE_DEVICES=-1.",
) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(f"The GPU ran out of memory while {work}. {remedy}") from error
    except (MemoryError, RuntimeError) as error:
        # Torch's CPU allocator has no error type of its own.
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        raise InputError(f"The computer ran out of memory while {work}. {remedy}") from error
