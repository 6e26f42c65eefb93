"""Remembering how a model steered round a track, so that scoring it again takes a moment.

A drive repeats exactly. So the car is driven again with the remembered steering, and no pictures. Now and then the
picture is drawn and the model asked, and the memory is used only if every such answer is the same.
"""

import hashlib

import numpy as np

from data.images import decode_jpeg
from lapwise.common.cores import Advance
from models.files import cache
from models.pilot.pilot import Pilot
from models.steering.model import SteeringModel
from sim.simulation import Simulation

CHECK_EVERY = 25  # frames


class RememberedDrive:
    def __init__(self, model: SteeringModel, conditions: str) -> None:
        digest = hashlib.sha256(model.network.content + f"{model.preprocessing} {conditions}".encode(errors="replace"))
        self._model, self._key = model, f"{digest.hexdigest()}.drive"

    def keep(self, outputs: list[float]) -> None:
        cache.store(self._key, {}, np.array(outputs).tobytes())

    def repeat(self, simulation: Simulation, speed_mph: float, advance: Advance) -> list[float] | None:
        """Drive to the finish and return the model's outputs. None means that the simulation is spoilt, or unused."""
        entry = cache.fetch(self._key)
        outputs: list[float] = np.frombuffer(entry[1]).tolist() if entry else []
        answers, frame = iter(outputs), np.empty(0, np.uint8)
        pilot = Pilot(lambda _frame: next(answers), speed_mph)
        for index, output in enumerate(outputs):
            if simulation.finished or (
                index % CHECK_EVERY == 0 and self._model(decode_jpeg(simulation.frame())) != output
            ):
                return None
            advance(simulation.step(pilot(frame, simulation.telemetry().speed_mph, simulation.time_s)))
        return outputs if simulation.finished else None
