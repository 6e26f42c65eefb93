"""The settings of `drive`, and of the overlays that every command that draws shares. Importing this is quick."""

from pathlib import Path

from lapwise.common.settings import File, Files, Flag, Settings

LAYERS = ("lanes", "signs", "attention")


class OverlaySettings(Settings):
    heading = "overlays"

    lanes: Flag = Flag("show the lane, the offset from its middle and a departure warning")
    signs: Flag = Flag("show traffic signs, with their names")
    attention: Flag = Flag("show what the steering network looks at")
    lanes_model: File[Path | None] = File("your own lane model; implies --lanes")
    signs_model: Files = Files(
        "your own sign classifier or finder (repeat for both); implies --signs", action="append", metavar="FILE"
    )

    @property
    def layers(self) -> frozenset[str]:
        return frozenset(layer for layer in LAYERS if self.given(layer, f"{layer}_model"))
