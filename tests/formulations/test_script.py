import pytest

import marginlab as ml
from marginlab.formulations import FORMS
from marginlab.formulations.script import EXAMPLE_VALUES, script
from support import softness


@pytest.mark.parametrize("name", FORMS)
def test_the_script_stands_alone_and_solves_the_same_problem(name, capsys):
    source, found = script(FORMS[name]), {"__name__": "__main__"}
    assert "marginlab" not in source
    exec(source, found)
    fit = ml.solve(name, found["X"], found["y"], **softness(name, **EXAMPLE_VALUES))
    assert capsys.readouterr().out.startswith("optimal")
    assert found["problem"].value == pytest.approx(fit.objective, rel=1e-5)
