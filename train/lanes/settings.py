"""What can be chosen about a lane training run. Importing this is quick, so that `--help` is."""

from pathlib import Path

from lapwise.common.errors import InputError
from lapwise.common.settings import MAX_SEED, Choice, File, Files, Flag, Number, Settings
from models.settings import Design, KerasOutput


class LaneSettings(Settings):
    images: File[Path | None] = File("pictures of any size", metavar="DIR")
    masks: File[Path | None] = File("a mask for each picture, of the same stem: the lane on black", metavar="DIR")
    sim: Flag = Flag("train on the built-in simulator's exact masks, alone or as well")
    scenes: File[Path | None] = File(
        "GTSDB: train for any camera, on roads painted in front of its scenes", metavar="PATH"
    )
    logs: Files = Files(
        "recordings, labelled by --outlines, --start or both", flag="--log", nargs="+", action="extend", metavar="LOG"
    )
    outlines: File[Path | None] = File("JSON polygons of the lane in some recorded frames")
    start: File[Path | None] = File("carry on from a .keras file that this command saved", metavar="MODEL")
    arch: Choice[str] = Choice(("unet", "deep", "segnet"), "the network", "unet")
    network: Design = Design("your own network, in place of --arch")
    road: Flag = Flag("also learn the two halves of the whole road, as the bundled model does")
    views: Number[int] = Number(1, 10**8, "pictures to show, each with its own random changes", 40_000)
    seed: Number[int] = Number(0, MAX_SEED, "for every random choice", 0)
    out: KerasOutput[Path] = KerasOutput(
        "the model, with a compiled .tflite and an .html report beside it", default=Path("lanes.keras")
    )

    def check(self) -> None:
        if bool(self.images) != bool(self.masks):
            raise InputError("--images and --masks go together.")
        if not (self.images or self.sim or self.logs or self.scenes):
            raise InputError("There is nothing to train on: give --images and --masks, or --sim.")
        if self.network:
            self.refuse(["arch"], "cannot go with --network. Give one of them")
        if self.images:
            self.refuse(["road"], "cannot go with --images, whose masks mark only the lane")
        if self.scenes:
            self.refuse(["road", "logs"], "is for the simulator's own camera, so it cannot go with --scenes")
        if self.outlines and not self.logs:
            raise InputError("--outlines needs the recordings that it describes: add --log.")
        if self.logs and not (self.outlines or self.start):
            raise InputError("Recordings have no masks: add --outlines or --start.")
