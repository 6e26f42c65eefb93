"""What can be chosen about a training run."""

from collections.abc import Sequence
from dataclasses import dataclass

EPOCHS = {"small": 30, "lenet": 20}  # by architecture


@dataclass(frozen=True)
class Settings:
    arch: str = "small"
    epochs: int | None = None
    finder_epochs: int = 20
    leave_out: Sequence[int] = ()
    test: bool = True
    seed: int = 0

    @property
    def classifier_epochs(self) -> int:
        return self.epochs or EPOCHS[self.arch]
