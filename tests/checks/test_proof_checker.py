"""The files in proofs_v1 were written by the first release. Never regenerate them: every later
release must accept them as they are."""

import ast
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import marginlab as ml
from marginlab.checks import proof_checker
from marginlab.checks.proof_checker import NotAProof, Refuted, check, check_file

FOLDER = Path(__file__).with_name("proofs_v1")
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
ENCLOSURES = [name for name in NAMES if name.startswith("rbf")]
TINY = Fraction(1, 10**60)


def stored(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def places(value, path=()):
    """The path to every number."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            if key != "about":
                yield from places(value[key], (*path, key))
    elif isinstance(value, str) and proof_checker.NUMBER.fullmatch(value):
        yield path


def changed(name, path, change):
    """The proof with one value replaced by text, or moved by a fraction."""
    parent = proof = stored(name)
    for key in path[:-1]:
        parent = parent[key]
    moved = isinstance(change, Fraction)
    parent[path[-1]] = str(Fraction(parent[path[-1]]) + change) if moved else change
    return proof


def passes(proof):
    try:
        return bool(check(proof))
    except Refuted:
        return False


def test_every_stored_proof_is_accepted_and_they_cover_the_format():
    proofs = [stored(name) for name in NAMES]
    assert [name for name in NAMES if check_file(FOLDER / f"{name}.json")[0]] == []
    assert {proof["problem"]["model"] for proof in proofs} == set(proof_checker.MODELS)
    assert {proof["problem"]["kernel"] for proof in proofs} == set(proof_checker.KERNELS)
    assert len({proof["verdict"] for proof in proofs}) == 5


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ENCLOSURES])
def test_the_least_change_to_a_claim_is_refuted(name):
    # A narrower interval is still true, as is another point of it, or another least-slack plane.
    free = {"intercept_interval": [-TINY, TINY]}
    proof = stored(name)
    interval = proof.get("intercept_interval", "00")
    for path in places(proof):
        if path[0] == "problem" or path[:2] in [
            ("witness", "coefficients"),
            ("witness", "intercept"),
        ]:
            continue
        changes = [free[path[0]][path[1]]] if path[0] in free else [-TINY, TINY]
        if path == ("intercept",) and interval[0] != interval[1]:
            changes = [Fraction(-100), Fraction(100)]
        assert not any(passes(changed(name, path, change)) for change in changes), path


@pytest.mark.parametrize("name", ["penalised", "huber", "huberised-hinge", "svr", "lad", "poly"])
def test_a_changed_problem_passes_only_if_its_optimum_is_the_same(name):
    refuted = 0
    for path in places(stored(name)["problem"], ("problem",)):
        proof = changed(name, path, Fraction(1, 8))
        if not passes(proof):
            refuted += 1
            continue
        problem = proof["problem"]
        X, y, w = (np.vectorize(lambda text: float(Fraction(text)))(problem[k]) for k in "Xyw")
        options = {k: Fraction(text) for k, text in problem["parameters"].items()}
        fit = ml.solve(problem["model"], X, y, sample_weight=w, kernel=problem["kernel"], **options)
        assert fit.objective == pytest.approx(float(Fraction(proof["objective"])), rel=1e-9)
    assert refuted >= 10


@pytest.mark.parametrize("name", ENCLOSURES)
def test_an_enclosure_cannot_be_moved_off_the_optimum(name):
    low, high = map(Fraction, stored(name)["enclosure"])
    step = 2 * (high - low)
    assert passes(changed(name, ("enclosure", 0), -step))
    for end, change, words in [(0, step, "lower bound"), (1, -step, "upper bound")]:
        with pytest.raises(Refuted, match=words):
            check(changed(name, ("enclosure", end), change))
    for path in places(stored(name)["witness"], ("witness",)):
        assert not passes(changed(name, path, Fraction(3))), path


@pytest.mark.parametrize(
    ("name", "path", "value", "words"),
    [
        ("penalised", ("problem", "parameters", "C"), "2", "complementarity"),
        ("penalised", ("problem", "parameters", "C"), "0.5", "within its bounds"),
        ("penalised", ("problem", "parameters", "C"), "-1", "C is in its range"),
        ("penalised", ("problem", "parameters", "ridge"), "2", "parameters are"),
        ("penalised", ("problem", "y", 0), "-2", "classes"),
        ("penalised", ("problem", "w", 3), "-1", "w ≥ 0"),
        ("penalised", ("alpha", 0), "5", "Σ αy = 0"),
        ("penalised", ("beta", 0), "5", "λβ"),
        ("penalised", ("verdict",), "no-hyperplane", "verdict"),
        ("no-hyperplane", ("verdict",), "optimal", "verdict"),
        ("no-hyperplane", ("intercept_interval", 0), "0.5", "in its interval"),
        ("penalised", ("verdict",), "enclosed", "of an RBF problem"),
        ("binary", ("numbers",), "decimal", "λβ|complementarity"),
        ("standardised", ("problem", "deviations", 0), "1", "λβ"),
        ("poly", ("problem", "deviations"), ["2", "2"], "X as it is"),
        ("poly", ("problem", "parameters", "coef0"), "-1", "coef0"),
        ("poly", ("problem", "parameters", "degree"), "2.5", "degree"),
        ("huber-poly", ("problem", "parameters", "ridge"), "0", "penalty"),
        ("svr", ("problem", "parameters", "epsilon"), "0.3", "complementarity"),
        ("budget", ("problem", "parameters", "budget"), "2.9", "≤ B"),
        ("budget", ("problem", "parameters", "budget"), "3.1", "≤ B"),
        ("slack-budget", ("problem", "parameters", "budget"), "3.9", "≤ B"),
        ("nu", ("problem", "parameters", "nu"), "0.61", "νC"),
        ("budget-too-small", ("problem", "parameters", "budget"), "6", "exceeds"),
        ("budget-too-small", ("witness", "intercept"), "9", "least total slack"),
        ("budget-too-small", ("witness", "coefficients", 0), "9", "least total slack"),
        ("nu-too-small", ("problem", "w", 0), "9", "ν·Σw"),
        ("not-separable", ("problem", "X", 0, 0), "0.1", "Σ ay·h"),
        ("not-separable", ("problem", "w", 0), "0.5", "within its bounds"),
        ("not-separable", ("problem", "model"), "lad", "has a witness"),
        ("not-separable-poly", ("problem", "parameters", "degree"), "3", "Σ ay·h"),
        ("not-separable-rbf", ("problem", "X", 1, 0), "1.1", "copies"),
        ("rbf-hard-margin", ("witness", "intercept"), "0.001", "feasible"),
    ],
)
def test_each_condition_is_checked(name, path, value, words):
    with pytest.raises(Refuted, match=words):
        check(changed(name, path, value))


def test_an_rbf_optimum_cannot_be_called_exact():
    with pytest.raises(Refuted, match="rational kernel"):
        check(stored("penalised") | {"problem": stored("rbf")["problem"]})


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("version",), 2, "knows version 1, not 2"),
        (("format",), "other", "not a marginlab proof"),
        (("numbers",), "roman", "'roman' is a missing field or an unknown name"),
        (("beta",), ["1"], "list of 2 numbers"),
        (("beta", 0), 0.5, "0.5 is not a number in quotes"),
        (("beta", 0), "1/0", "not a number"),
        (("beta", 0), "nan", "not a number"),
        (("beta", 0), "1e999999999", "not a number"),
        (("problem", "X"), [], "malformed"),
        (("problem",), None, "malformed"),
    ],
)
def test_a_malformed_proof_is_named_as_such(path, value, words):
    with pytest.raises(NotAProof, match=words):
        check(changed("penalised", path, value))


@pytest.mark.parametrize("name", ["budget", "budget-too-small", "rbf"])
def test_no_field_can_be_left_out(name):
    for field in stored(name).keys() - {"about"}:
        with pytest.raises(NotAProof):
            check({key: value for key, value in stored(name).items() if key != field})


@pytest.mark.parametrize("content", [b"", b'{"format": ', b"\xff\xfe\x00", b"[" * 10**5, b"[1]"])
def test_a_file_that_is_no_proof(tmp_path, content):
    (tmp_path / "p.json").write_bytes(content)
    status, reason = check_file(tmp_path / "p.json")
    assert status == 2
    assert reason.startswith("Cannot read")


def test_it_runs_alone_on_the_standard_library(tmp_path):
    source = Path(proof_checker.__file__)
    nodes = list(ast.walk(ast.parse(source.read_text(encoding="utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names

    shutil.copy(source, tmp_path)
    (tmp_path / "bad.json").write_text(json.dumps(changed("huber", ("beta", 0), TINY)))
    for file, status in [(FOLDER / "huber.json", 0), ("bad.json", 1), ("absent.json", 2)]:
        command = [sys.executable, "-I", "-S", source.name, file]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert result.returncode == status
        assert b"Traceback" not in result.stderr
