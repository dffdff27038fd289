import runpy
from pathlib import Path

from pcnn_desktop.core.parameters import show
from pcnn_desktop.methods import catalogue, plugins
from tests.lab_files import shut_gate


def test_methods_lists_every_parameter_with_its_default(pcnn_command):
    blocks = {block.split()[0]: block for block in pcnn_command("methods").out.split("\n\n")}
    for name in catalogue.BUILT_IN:
        for parameter in catalogue.find(name).parameters:
            assert f"{parameter.name}={show(parameter.default)}" in blocks[name]


def test_methods_lists_those_of_a_plugin(pcnn_command, tmp_path):
    plugin = shut_gate(tmp_path / "gate")
    listed = pcnn_command("methods gated --plugin gate/gated.py").out
    plugins.unload(plugin)
    assert "Waits at a gate." in listed


def test_an_experiment_writes_the_files_that_it_prints(pcnn_command):
    done = pcnn_command("experiment sparse -o figures --seed 3")
    assert done.status == 0
    assert {Path(line) for line in done.out.splitlines()} == set(Path("figures").iterdir())
    assert list(Path("figures").glob("*.png"))


def test_the_reference_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "write_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), (
        "run scripts/write_reference.py"
    )
