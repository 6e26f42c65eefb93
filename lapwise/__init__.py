"""Train, score and drive a car in Udacity's Unity simulator.

`read_recording`, `load_steering`, `train`, `views`, `score` and `serve` take the command-line options as keywords.
They are in `lapwise.api`, which is imported when one of them is first used, so that importing this package is quick.
"""

from lapwise.common.errors import InputError
from lapwise.env_registration import register_environment
from lapwise.own_packages import import_own_packages, refuse_others_modules

__version__ = "0.2.0"
__all__ = ["InputError", "Pilot", "load_steering", "read_recording", "score", "serve", "train", "views"]

import_own_packages()
register_environment()

TYPE_CHECKING = False  # type checkers take it as true, and `typing` is not imported for it
if TYPE_CHECKING:
    from lapwise.api import Pilot, load_steering, read_recording, score, serve, train, views
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lapwise' has no attribute {name!r}")
        refuse_others_modules()
        from lapwise import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
