"""The form in which a reader types a problem."""

import pytest
from ipywidgets.widgets.widget import _instances
from lab import jupyter, needs_chromium, run_all

import lecturekit as lk
from lecturekit.views.form import Form, Workbench


@pytest.fixture
def form():
    form = Form(Workbench("x^2", "x >= 1"))
    yield form
    form.close()


def test_solve_shows_the_typed_problem_and_its_sliders(form):
    form.sense.value, form.objective.value = "max", "3x + 2y"
    form.constraints.value = "x + y <= 4\r\n\n  x <= 3; x >= 0\n"
    form.button.click()
    expected = lk.solve(lk.Problem("3x + 2y", ["x + y <= 4", "x <= 3", "x >= 0"], "max"))
    (output,) = form.worked.outputs
    assert output["data"]["text/markdown"] == expected._repr_markdown_()
    assert form.figure.children == (form.panel.box,)
    form.panel.buttons["Go to the optimum"].click()
    assert "p* = 11: the gap is closed" in form.panel.caption.value.replace("\xa0", " ")


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("objective", " ", "Type an objective"),
        ("objective", "x^2 +", "at character"),
        ("objective", "x <img src=x>", "&lt;img"),
        ("constraints", "x > 1", "boundary"),
        ("domain", "x = 1", "equality"),
    ],
)
def test_an_error_is_text_that_replaces_the_old_answer_until_it_is_mended(form, field, text, cause):
    box = getattr(form, field)
    right, box.value = box.value, text
    form.button.click()
    assert cause in form.message.value and "<img" not in form.message.value
    assert not form.worked.outputs and not form.figure.children
    assert box.value == text and not form.button.disabled
    box.value = right
    form.button.click()
    assert not form.message.value and form.worked.outputs and form.figure.children


def test_old_figures_are_closed():
    before = len(_instances)
    form = Form(Workbench("x^2", "x >= 1"))
    shown = len(_instances)
    form.button.click()
    assert len(_instances) == shown
    form.close()
    assert len(_instances) == before


def test_without_a_kernel_it_is_a_picture_and_a_sentence():
    data, _ = lk.views.workbench()._repr_mimebundle_()
    assert data["text/plain"].endswith("subject to x^2 <= y, x + y <= 2.")
    assert data["image/png"].startswith(b"\x89PNG")


@needs_chromium
def test_typing_a_problem_in_jupyterlab():
    with jupyter() as lab:
        page = lab.open(lab.write("form.ipynb", "import lecturekit as lk\nlk.views.workbench()"))
        run_all(page)
        page.get_by_placeholder("objective").fill("x^2")
        page.get_by_placeholder("one to a line").fill("x > 3")
        page.get_by_role("button", name="Solve").click()
        page.get_by_role("alert").get_by_text("leaves out its boundary").wait_for()
        page.get_by_placeholder("one to a line").fill("x >= 3")
        page.get_by_role("button", name="Solve").click()
        page.get_by_text("The minimum is").first.wait_for()
        page.get_by_role("tab", name="Sliders").click()
        page.get_by_role("button", name="Go to the optimum").click()
        page.get_by_text("p* = 9: the gap is closed").wait_for()
        assert page.locator(".lk-figure").count() == 1
