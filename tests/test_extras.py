import sys

import pytest

from towhom import ModelError, TowhomError
from towhom.core.extras import require


def test_a_missing_library_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    require("train", "Training", "json")
    with pytest.raises(ModelError, match=r"^Training needs the torch .*txt '\.\[train\]'$"):
        require("train", "Training", "json", "torch", error=ModelError)


def test_a_library_that_fails_to_import_counts_as_missing(monkeypatch, tmp_path):
    (tmp_path / "half_installed").mkdir()
    (tmp_path / "half_installed" / "__init__.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TowhomError, match=r"needs the half_installed library.* '\.\[parquet\]'$"):
        require("parquet", "Reading", "half_installed.parquet")
