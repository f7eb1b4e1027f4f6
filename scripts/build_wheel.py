"""Builds the self-contained wheel for the Python that runs this, into dist/. `make wheel` installs what it needs.

The wheel bundles the OpenBLAS that NumPy and SciPy are released with, which knows newer processors than a stable
distribution's does. fmt and Highway come from the system, which must be Debian or Ubuntu for their notices.
"""

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "wheel"
# The loader shares libraries by name. Under SciPy's, one copy would serve both, and so would its thread count.
BLAS_NAME = "libopenblas_strida.so"
# The notice that covers each shared library in the wheel, by the start of the library's name.
NOTICE_OF_LIBRARY = {
    "libfmt": "fmt",
    "libhwy": "highway",
    "libopenblas": "openblas",
    "libgfortran": "openblas",
    "libquadmath": "openblas",
}


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def installed(distribution: str, path: str) -> Path:
    return Path(str(importlib.metadata.distribution(distribution).locate_file(path)))


def pip_notice(distribution: str) -> str:
    (licence,) = (file for file in importlib.metadata.files(distribution) or [] if file.parent.name == "licenses")
    return licence.read_text()


def debian_notice(package: str) -> str:
    """A package's copyright file, followed by the licences that it only points to."""
    path = Path("/usr/share/doc", package, "copyright")
    if not path.exists():
        sys.exit(f"The wheel must carry the notice {path}. Reinstall {package} with its documentation")
    text = path.read_text()
    cited = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)))
    return "\n\n".join([text, *(Path(licence).read_text() for licence in cited)])


def notices() -> dict[str, str]:
    """For the bundled libraries, and for those that are compiled into the extension."""
    robin_map = installed("nanobind", "nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    return {
        "fast_float": debian_notice("libfast-float-dev"),
        "fmt": debian_notice("libfmt-dev"),
        "highway": debian_notice("libhwy-dev"),
        "nanobind": pip_notice("nanobind"),
        "nlohmann_json": debian_notice("nlohmann-json3-dev"),
        "openblas": pip_notice("scipy-openblas32"),
        "robin_map": robin_map.partition("*/")[0] + "*/\n",
    }


def private_blas() -> Path:
    """A copy of scipy-openblas32 whose library has a name of our own."""
    folder = BUILD / "openblas"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(installed("scipy-openblas32", "scipy_openblas32"), folder)
    library = (folder / "lib" / "libscipy_openblas.so").rename(folder / "lib" / BLAS_NAME)
    subprocess.run(["patchelf", "--set-soname", BLAS_NAME, library], check=True)
    return folder


def add_notices(package: Path, texts: dict[str, str]) -> None:
    for library in package.glob("strida.libs/*"):
        if not any(library.name.startswith(stem) and name in texts for stem, name in NOTICE_OF_LIBRARY.items()):
            sys.exit(f"{library.name} would be bundled without its licence. Add it to {__file__}")
    (folder,) = package.glob("*.dist-info/licenses")
    (folder / "bundled").mkdir()
    for name, text in texts.items():
        (folder / "bundled" / f"{name}.txt").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("definitions", nargs="*", metavar="NAME=VALUE", help="CMake variables")
    options = parser.parse_args()
    # patchelf is beside the interpreter.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    blas = private_blas()
    # auditwheel follows the run path to what it bundles.
    definitions = [*options.definitions, f"STRIDA_SCIPY_OPENBLAS={blas}", f"CMAKE_INSTALL_RPATH={blas / 'lib'}"]
    settings = [f"-Cbuild-dir={BUILD}", *(f"-Ccmake.define.{definition}" for definition in definitions)]
    texts = notices()

    with tempfile.TemporaryDirectory() as scratch:
        plain, repaired, unpacked = (Path(scratch, name) for name in ("plain", "repaired", "unpacked"))
        run_module("build", "--wheel", "--no-isolation", "--outdir", plain, *settings, ROOT)
        run_module("auditwheel", "repair", "--wheel-dir", repaired, "--zip-compression-level=0", *plain.iterdir())
        run_module("wheel", "unpack", "--dest", unpacked, *repaired.iterdir())
        (package,) = unpacked.iterdir()
        add_notices(package, texts)
        (ROOT / "dist").mkdir(exist_ok=True)
        run_module("wheel", "pack", "--dest-dir", ROOT / "dist", package)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
