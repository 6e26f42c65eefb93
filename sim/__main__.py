"""The built-in simulator: connect to a server as Unity does, or have an expert driver make a recording."""

from lapwise.common.cli import Arguments, command, parse
from lapwise.common.errors import InputError
from sim.settings import RecordSettings, RemoteSettings

EXAMPLES = "--track jungle --laps 2", "--record laps --track 7 --look random --wander 1.5 --masks"


class SimCommand(RemoteSettings, RecordSettings):
    def check(self) -> None:
        if self.record:
            self.refuse(("host", "port", "real_time"), "is for a server, and --record uses none")
        else:
            self.refuse(("masks", "speed", "wander"), "is one of the options that need --record")


@command
def main(argv: Arguments) -> None:
    settings = parse(SimCommand, argv, "sim", __doc__, *EXAMPLES)
    from sim.record import record
    from sim.unity.remote_drive import drive_from_server

    if settings.record:
        score = record(settings)
        print(f"Recorded {score.frames:,} rows, {score.km:.2f} km, in {settings.record}")
        return
    simulation = drive_from_server(settings)
    print(simulation.score())
    if simulation.stalled:
        raise InputError("The car stopped gaining ground. Check that the server sends a positive throttle.")


if __name__ == "__main__":
    main(None)
