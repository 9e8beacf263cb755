import re
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab import reporting
from marginlab.cli import commands
from support import blobs, plant


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    monkeypatch.setattr(reporting, "FRAMES", 2)


def written(tmp_path, *arguments, status=0):
    out = tmp_path / "report.html"
    result = CliRunner().invoke(commands, ["report", *arguments, "--out", str(out)])
    assert result.exit_code == status, result.output
    return out


def test_it_is_one_file_in_which_users_text_stays_text(tmp_path):
    X, y = blobs(0)
    frame = pd.DataFrame({"<script>x": X[:, 0], "{{ 7 * 7 }}": X[:, 1]})
    frame.assign(label=["<i>" if each > 0 else "$b$" for each in y]).to_csv(tmp_path / "a.csv")
    page = written(tmp_path, str(tmp_path / "a.csv")).read_text(encoding="utf-8")
    assert page.count("<script") == 1
    assert "<i>" not in page
    assert "{{ 7 * 7 }}" in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert page.count("<math") > 20


def test_a_verdict_without_a_hyperplane_has_a_report():
    page = reporting.report_html(ml.compare(ml.load("overlapping"), budget=1))
    assert "budget too small" in page
    assert "weight in the common point" in page


def test_a_wrong_form_is_announced_and_draws_no_figure(tmp_path, monkeypatch):
    plant(monkeypatch, "penalised", "cp.sum_squares(beta) / 2", "cp.sum_squares(beta)")
    page = written(tmp_path, "overlapping", status=1).read_text(encoding="utf-8")
    assert "NOT CERTIFIED" in page
    assert "<figure>" not in page


@pytest.mark.ci
@pytest.mark.parametrize(
    ("example", "form", "name"), [("overlapping", "penalised", "C"), ("outliers", "huber", "delta")]
)
def test_the_slider_moves_the_fit_in_a_browser(tmp_path, example, form, name):
    from playwright.sync_api import sync_playwright

    file, trouble, pictures = written(tmp_path, example, f"--{name}", "1"), [], set()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("requestfailed", lambda request: trouble.append(request.url))
        page.goto(file.as_uri())
        assert page.locator(".frame:visible dd").first.inner_text() == "1"
        for key in ("Home", "ArrowRight", "End"):
            page.locator("#slider").press(key)
            level, first, *_, count = page.locator(".frame:visible dd").all_inner_texts()
            fit = ml.solve(form, ml.load(example), **{name: float(level)})
            assert float(first) == pytest.approx(fit.budget or fit.objective, rel=1e-4)
            assert int(count) == (len(fit.support) if fit.C else fit.points["outlier"].sum())
            pictures.add(page.locator(".frame:visible img").screenshot())
        assert page.locator("math msub").first.bounding_box()["height"] > 0
        browser.close()
    assert len(pictures) == 3
    assert trouble == []
