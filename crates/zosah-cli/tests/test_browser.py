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
    assert text(browser, "#sensitivity tr:nth-child(2) th") == NAME
    assert OUTPUT in text(browser, "#failures")
    assert browser.find_elements(By.CSS_SELECTOR, "img, script") == []


@pytest.mark.parametrize("mark", ["#convergence .line", "#timeline .busy", "#sensitivity .bar div"])
def test_the_charts_are_drawn(browser, mark):
    size = browser.find_element(By.CSS_SELECTOR, mark).size
    assert size["width"] > 50
    assert size["height"] > 5


def test_a_narrow_window_does_not_scroll_sideways(browser):
    browser.set_window_size(500, 800)
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
