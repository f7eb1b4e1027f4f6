"""`python -m strida`, and what importing leaves alone. tests/install has the packages themselves."""

import re
from pathlib import Path

import pytest
from support import run_python

import strida

LIBRARIES = ["driver", "NVRTC", "cuBLAS", "cuSOLVER", "cuDNN"]


def report(**environment):
    output = run_python("import runpy; runpy.run_module('strida', run_name='__main__')", environment).stdout
    return dict(re.findall(r"^ *(.+?): +(.*)$", output, re.MULTILINE))


def test_the_report_describes_this_installation(tmp_path):
    facts = report(STRIDA_CACHE_DIR=str(tmp_path), STRIDA_NUM_THREADS="3")
    assert facts["Strida"].startswith(f"{strida.__version__}, ")
    assert (facts["Cache folder"], facts["CPU threads"]) == (str(tmp_path), "3")
    blas = re.fullmatch(r"OpenBLAS \d.* \((.*)\)", facts["BLAS"])
    assert "openblas" in Path(blas[1]).resolve(strict=True).name

    flags = set(Path("/proc/cpuinfo").read_text().split())
    sanitized = "libasan" in Path("/proc/self/maps").read_text()
    if "avx2" in flags and not sanitized:
        assert facts["SIMD target"] == ("AVX-512" if {"avx512vl", "avx512bw", "avx512dq"} <= flags else "AVX2")

    if strida.cuda.is_available():
        assert facts["CUDA"] == "available"
        assert facts["Devices"].startswith(f"cpu, cuda:0 ({strida.cuda.device_name('cuda:0')}")
    else:
        assert facts["CUDA"] == strida.cuda.unavailable_reason().replace("cuda: ", "unavailable: ", 1)
        assert facts["Devices"] == "cpu"
    for name in LIBRARIES:
        if found := re.fullmatch(r"\d+\.\d+ \((.*)\)", facts[name]):
            assert (
                Path(found[1]).resolve(strict=True).name.startswith(f"lib{name.lower().replace('driver', 'cuda')}.so")
            )
        else:
            assert re.match(r"missing: .*(pip install|driver)", facts[name])


def test_the_report_says_why_cuda_is_unavailable():
    facts = report(CUDA_VISIBLE_DEVICES="", STRIDA_DEVICE="cuda")
    assert re.match(r"unavailable: the NVIDIA driver (\(libcuda.so.1\) was not found|sees no GPU)", facts["CUDA"])
    assert facts["Devices"] == "cpu"


def test_the_report_survives_a_bad_setting():
    facts = report(STRIDA_DEVICE="abacus")
    assert re.match("error: .*abacus", facts["Default device"])
    assert set(LIBRARIES) <= set(facts)


@pytest.mark.parametrize("default", ["cpu", "cuda"])
def test_importing_does_not_even_look_for_cuda(default):
    program = """
        import os, strida
        os.write(2, b"imported")
        strida.cuda.is_available()
    """
    # The loader logs each library that it is asked for, so this also tells on a machine that has no driver.
    log = run_python(program, {"LD_DEBUG": "files", "STRIDA_DEVICE": default}).stderr
    importing, _, asking = log.partition("imported")
    assert re.findall(r"file=\S*\b(libcu[a-z]+|libnv\w+)", importing) == []
    assert "file=libcuda.so.1" in asking
