"""Writing files, so that they appear whole and together, and nothing of the user's is lost.

A command writes through `writing`. The staged writers only make a write atomic: they are for the files inside its
scratch folder, and for caches.
"""

from .file_set import DETACHED_HEADERS, FileSet, Signature, checksum
from .locks import claimed
from .replacing import SET_ASIDE, withdraw, writing
from .staging import clear_abandoned, scratch_in, staged_file, staged_folder

__all__ = [
    "DETACHED_HEADERS",
    "SET_ASIDE",
    "FileSet",
    "Signature",
    "checksum",
    "claimed",
    "clear_abandoned",
    "scratch_in",
    "staged_file",
    "staged_folder",
    "withdraw",
    "writing",
]
