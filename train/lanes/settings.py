"""What can be chosen about a lane training run. Importing this is quick, so that `--help` is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    arch: str = "unet"
    views: int = 40_000  # pictures shown to the network, each varied afresh
    views_a_render: int = 25
    views_a_self_label: int = 50
    batch: int = 16
    learning_rate: float = 4e-3
    weight_decay: float = 0.03
    seed: int = 0
