"""The report in Chromium. It needs `zosah`, `chromium` and `chromedriver` on the PATH."""

import json
import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

NAME = "<img src=x onerror=alert(1)>"
OUTPUT = "</pre><script>document.title = 7</script>"
PROBLEM = f"""
command = '''test $((ZOSAH_EVALUATION % 9)) = 8 && echo '{OUTPUT}' >&2 && exit 3
    awk '{{printf "%.17g", 50 * ($1 - 3)^2 + ($2 + 4)^2 + 1}}' '''
[parameters]
"{NAME}" = {{ start = 0, lower = -5, upper = 5 }}
b = {{ start = 0, lower = -2, upper = 8 }}
"""
FIT = f"""
command = '''awk '{{ print "x;{NAME}"
    for (x = 0; x <= 4; x++) printf "%d;%.17g\\n", x, $1 + $2 * x }}' '''
[[fit]]
measured = "measured.csv"
match = "x"
sigma = 0.5
[parameters]
"{NAME}" = {{ start = 0 }}
b = {{ start = 0 }}
"""
CASE = "$(x) =1;<b>"
CASES = """
cases = "cases.csv"
command = '''echo {{case}}; awk 'BEGIN { printf "s = %.17g", {{load}} / {{a}} }' '''
objective.output = "size"
[outputs]
size = { formula = "a" }
stress = { label = "s =", upper = 10 }
[parameters]
a = { start = 2, lower = 1 }
"""
FIELD = f"""
command = '''awk 'NR == 1 {{ print "first", $1, "next", $2 }}' k.txt'''
[outputs]
first = {{ label = "first", target = 2, sigma = 0.1 }}
next = {{ label = "next" }}
[fields."{NAME}"]
shape = [4, 3]
spacing = 1
length = 20
prior = {{ mean = 0, sigma = 1 }}
file = "k.txt"
"""
SCATTERED = CASES.replace("start = 2, lower = 1", "start = 5, lower = 3, upper = 9, scatter = 0.1")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    problem = tmp_path_factory.mktemp("run") / "problem.toml"
    problem.write_text(PROBLEM)
    run = subprocess.check_output(["zosah", "run", problem, "--workers", "3", "--json"])
    page = subprocess.check_output(["zosah", "report", problem], text=True).strip()
    return json.loads(run) | {"page": page}


@pytest.fixture(scope="module")
def browser(result):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-background-networking", "--disable-component-update"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as browser:
        browser.get(f"file://{result['page']}")
        yield browser


@pytest.fixture
def new_tab(browser):
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    yield browser
    browser.close()
    browser.switch_to.window(first)


def text(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector).text


def test_the_page_agrees_with_the_run(browser, result):
    assert float(text(browser, "#best")) == pytest.approx(result["f"], rel=1e-7)
    assert int(text(browser, "#evaluations")) == result["evaluations"]
    assert text(browser, "#stop strong") == result["stop"]
    assert f"crash: {result['failures']} of" in text(browser, "#failures")
    assert "at its lower bound" in text(browser, "#parameters")


def test_it_loads_nothing_and_logs_no_error(browser):
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def test_names_and_output_stay_text(browser):
    assert text(browser, "#local tr:nth-child(2) th") == NAME
    assert OUTPUT in text(browser, "#failures")
    assert browser.find_elements(By.CSS_SELECTOR, "img, script") == []


@pytest.mark.parametrize("mark", ["#convergence .line", "#timeline .busy", "#local svg"])
def test_the_charts_are_drawn(browser, mark):
    size = browser.find_element(By.CSS_SELECTOR, mark).size
    assert size["width"] > 50
    assert size["height"] > 5


def test_a_narrow_window_does_not_scroll_sideways(browser):
    browser.set_window_size(500, 800)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_fit_shows_its_curves_errors_and_correlations(new_tab, tmp_path):
    browser = new_tab
    (tmp_path / "fit.toml").write_text(FIT)
    (tmp_path / "measured.csv").write_text(f"x,{NAME}\n0,1.1\n1,2.9\n2,5.2\n3,6.8\n4,9.0\n")
    subprocess.check_call(["zosah", "run", "fit.toml", "--quiet", "--intervals"], cwd=tmp_path)
    subprocess.check_call(["zosah", "report", "fit.run", "--plot", "fit.svg"], cwd=tmp_path)
    browser.get(f"file://{tmp_path}/fit.run/report.html")
    assert "1.97 ± 0.16" in text(browser, "#estimates")
    assert text(browser, "#intervals tr:nth-child(2) th") == NAME
    for mark in ["#intervals .profile", "#intervals .linear"]:
        assert browser.find_element(By.CSS_SELECTOR, mark).size["width"] > 100
    assert "-0.82" in text(browser, "#correlations")
    assert text(browser, "#correlations th span") == NAME
    for page in ["fit.run/report.html", "fit.svg"]:
        browser.get(f"file://{tmp_path}/{page}")
        assert text(browser, ".panel .name") == NAME
        assert browser.find_elements(By.CSS_SELECTOR, "img, script, parsererror") == []
        for mark in [".measured", ".bars", ".panel .line", ".band", ".residuals"]:
            assert browser.find_element(By.CSS_SELECTOR, mark).size["height"] > 5


def test_a_sample_shows_effects_and_draws_show_histograms(new_tab, tmp_path):
    browser = new_tab
    (tmp_path / "bar.toml").write_text(SCATTERED)
    (tmp_path / "cases.csv").write_text(f"case,load\nlight,10\n{CASE},50\n")
    for flags in [["-n", "20"], ["-n", "60", "--scatter"]]:
        subprocess.check_call(["zosah", "sample", "bar.toml", "--quiet", *flags], cwd=tmp_path)
    subprocess.check_call(["zosah", "report", "bar.run"], cwd=tmp_path)
    browser.get(f"file://{tmp_path}/bar.run/report.html")
    assert browser.find_elements(By.CSS_SELECTOR, "b, #convergence") == []
    assert text(browser, "#effects tr:nth-child(3)").split()[-2:] == ["1.00", "↓"]
    assert text(browser, "#yield tr:nth-child(3) th") == f"stress[{CASE}]"
    assert text(browser, "#yield td.broken strong") == text(browser, "#passed")
    within, limit, beyond = (
        browser.find_element(By.CSS_SELECTOR, f"#yield tr:nth-child(3) .{mark}").rect
        for mark in ["within", "limit", "beyond"]
    )
    assert within["x"] + 50 < limit["x"] < beyond["x"] + beyond["width"] - 50
    assert beyond["x"] > limit["x"] - 30


def test_a_design_shows_each_limit_in_each_case(new_tab, tmp_path):
    browser = new_tab
    (tmp_path / "bar.toml").write_text(CASES)
    (tmp_path / "cases.csv").write_text(f"case,load\nlight,10\n{CASE},50\n")
    subprocess.check_call(["zosah", "run", "bar.toml", "--quiet"], cwd=tmp_path)
    subprocess.check_call(["zosah", "report", "bar.run"], cwd=tmp_path)
    browser.get(f"file://{tmp_path}/bar.run/report.html")
    assert text(browser, "#grid th:last-child") == CASE
    assert text(browser, "#grid td").splitlines() == ["2", "margin 8", "start 5"]
    assert text(browser, "#grid .active .broken") == "start 25"
    assert browser.find_elements(By.CSS_SELECTOR, "b") == []


def test_a_field_shows_its_maps_and_forecasts(new_tab, tmp_path):
    browser = new_tab
    (tmp_path / "field.toml").write_text(FIELD)
    subprocess.check_call(["zosah", "run", "field.toml", "-q", "--samples", "30"], cwd=tmp_path)
    subprocess.check_call(["zosah", "report", "field.run"], cwd=tmp_path)
    browser.get(f"file://{tmp_path}/field.run/report.html")
    assert text(browser, "#fields h3") == NAME
    assert browser.find_elements(By.CSS_SELECTOR, "img, script") == []
    before, after = (
        browser.find_element(By.CSS_SELECTOR, f"#forecasts .{mark}").size["width"]
        for mark in ["linear", "profile"]
    )
    assert 10 < after < 0.7 * before
    maps = browser.find_elements(By.CSS_SELECTOR, "#fields .map")
    assert [own.get_attribute("aria-label") for own in maps] == [
        "At the best point",
        "Standard error",
    ]
    # The cell that was measured lies at the lower left, and is the highest.
    colours = [path.rect for path in maps[0].find_elements(By.CSS_SELECTOR, "path")]
    assert colours[-1]["x"] == pytest.approx(colours[0]["x"], abs=1)
    assert colours[-1]["height"] > colours[0]["height"]
