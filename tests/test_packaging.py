import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_library_and_runs_by_itself(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "layers", source / "layers", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    files = {path.relative_to(source / "layers").as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert files <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    script = (
        "import rowcast; table = rowcast.__path__[0] + '/examples/penguins.csv';"
        "print(rowcast.__file__, rowcast.train(table, budget=0.5).predict(table)[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True)
    assert printed.split() == [str(tmp_path / "site" / "rowcast" / "__init__.py"), "Adelie"]
