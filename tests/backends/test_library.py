"""Every spiking model of the library writes its job at full size, and maps on a virtual board."""

import runpy
import sys
from pathlib import Path

import pytest

import pynnbind
from pynnbind.backends import fit, hardware, substitutes

MODELS = Path(__file__).parents[2] / "models"
SCRIPTS = [p for p in sorted(MODELS.glob("*.py")) if "spiking=False" not in p.read_text()]
PROGRAMS = [p for p in sorted(MODELS.glob("*.pl")) if "?-" in p.read_text()]
SHOWN = ("cells", "synapses", "cores", "peak_packets", "slowdown", "wall_s", "core_hours")


def maps(network):
    report, chip = fit(network, "spinnaker"), fit(network, "brainscales")
    print({name: report.get(name) for name in SHOWN}, report["misfits"])
    print("BrainScaleS-2:", chip["misfits"][:1] or f"{chip['chip_runs']} runs")
    return report["fits"] and report["synapses"] >= len(network.synapses)


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
@pytest.mark.needs("spynnaker")
def test_a_script_writes_a_job_that_maps(script, monkeypatch, tmp_path):
    jobs, written = [], substitutes.written
    monkeypatch.setattr(hardware, "substitute", None)
    monkeypatch.setattr(substitutes, "written", lambda job: jobs.append(job) or written(job))
    monkeypatch.setattr(sys, "argv", [str(script), "--job", str(tmp_path / "run.py")])
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(script), run_name="__main__")
    assert ended.value.code == 0
    compile((tmp_path / "run.py").read_text(), "run.py", "exec")
    assert maps(*jobs[0].networks)


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
@pytest.mark.needs("spynnaker")
def test_a_program_maps(program):
    assert maps(pynnbind.build(program, backend="spinnaker"))
