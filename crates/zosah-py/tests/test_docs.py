import doctest
import re
from pathlib import Path

import pytest

import zosah

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "documented", [zosah, zosah._solver, zosah._least_squares, zosah._curve_fit, zosah._sample]
)
def test_the_examples_in_docstrings(documented):
    failed, tried = doctest.testmod(documented)
    assert tried and not failed


@pytest.mark.parametrize("page", ["docs/python.md", "docs/fields.md", "crates/zosah-py/README.md"])
def test_the_examples_of_the_page_run_in_order(script, page):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    program = script("\n".join(blocks))
    _, errors = program.communicate(timeout=120)
    assert blocks and program.returncode == 0, errors


def test_the_reference_names_every_option_and_every_field():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    result = zosah.minimize(lambda x: x @ x, [1.0])
    assert set(result) == set(zosah.Result.__annotations__)
    names = [*zosah.Options.__annotations__, *zosah.minimize.__kwdefaults__, *result]
    fit = zosah.least_squares(lambda x: x, [1.0])
    assert set(fit) == {*result, *zosah.FitResult.__annotations__}
    names += fit
    assert [name for name in names if f"`{name}`" not in page] == []


def test_every_option_of_the_library_is_typed():
    typed = {*zosah.Options.__annotations__, *zosah.minimize.__kwdefaults__}
    typed |= {f"adaptive.{name}" for name in zosah.Adaptive.__annotations__}
    typed |= {f"classic.{name}" for name in zosah.Classic.__annotations__}
    # Python writes these as `bounds`, `known`, `prior` and `history`.
    renamed = {"lower", "upper", "known_x", "known_f", "keep_history"}
    renamed |= {"known_residuals", "loss_scale", "absolute_errors"}
    renamed |= {"lower_limits", "upper_limits", "known_constraints", "integers", "catalogues"}
    renamed |= {"prior_mean", "prior_sigma", "prior_logarithmic", "known_predictions"}
    assert set(zosah._native.option_names()) - typed == renamed


def test_every_link_of_the_manual_leads_somewhere():
    def prose(page):
        return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
