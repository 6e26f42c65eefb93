"""Telling Gymnasium about the environment, without importing it: that would slow every command's start."""

import sys

TYPE_CHECKING = False  # as in `lapwise`
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

ENVIRONMENT = "Lapwise-v0"


def register_environment() -> None:
    """At once if Gymnasium is already imported, and otherwise when it is."""
    if gymnasium := sys.modules.get("gymnasium"):
        gymnasium.register(ENVIRONMENT, "lapwise.env:LapwiseEnv")
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


class _AfterGymnasium:
    """An import hook. It leaves the importing to the usual finders, and adds a step to the end."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "gymnasium":
            return None
        specs = (finder.find_spec(name, None) for finder in sys.meta_path if not isinstance(finder, _AfterGymnasium))
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_register(module: "ModuleType") -> None:
                run(module)
                register_environment()

            spec.loader.exec_module = run_and_register  # type: ignore[method-assign]
        return spec
