import gc
import importlib
import sys

import pytest

from lapwise.common.quick_import import own_process, quick_import


@pytest.fixture(autouse=True)
def not_yet_imported(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    yield
    gc.unfreeze()


def test_a_command_hides_a_module_only_for_the_import():
    with own_process(), quick_import(without=["colorsys", "sys"]):
        assert importlib.import_module("sys") is sys
        with pytest.raises(ImportError):
            importlib.import_module("colorsys")
    assert importlib.import_module("colorsys").rgb_to_hsv(0, 0, 0) == (0, 0, 0)
    assert gc.isenabled()


def test_a_user_s_process_is_left_as_it_is():
    frozen = gc.get_freeze_count()
    with quick_import(without=["colorsys"]):
        assert importlib.import_module("colorsys").rgb_to_hsv(0, 0, 0) == (0, 0, 0)
    assert gc.isenabled()
    assert gc.get_freeze_count() == frozen
