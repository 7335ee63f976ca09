"""Opens reports in Chromium, and uses them as a reader would."""

import json
import shutil

import pytest
from cad import PLATE, export
from pytest import approx
from tools import require_module, require_programs

webdriver = require_module("Selenium", "selenium.webdriver")
require_programs("Chromium", "chromium", "chromedriver")

# It would show if any of it were taken for markup.
NAME = '</script><img src=x onerror="throw 1"><b>&amp;'
PULLED = {
    "equation": "elasticity",
    "mesh": {"cad": "plate.step", "size": 10},
    "materials": {"default": {"youngs_modulus": 1000, "poisson_ratio": 0.3}},
    "boundaries": {
        NAME: {"near": [0, 10, 5], "displacement": [0, 0, 0]},
        "pin": {"near": [30, 10, 5], "force": [9, 0, 0]},
    },
    "output": {"lines": {"web": {"from": [30, 0, 5], "to": [30, 7, 5]}}, "derive": {NAME: "2 * max.value"}},
}
WARMED = {
    "define": {"watts": 1, "unused": 1},
    "mesh": {"box": {"cells": [4, 4]}},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"power": "watts"}},
    "output": {"probes": {NAME: [1, 0.5]}},
}


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    software_graphics = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1100,900",
        *software_graphics,
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE", "performance": "ALL"})
    service = require_module("Selenium", "selenium.webdriver.chrome.service").Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, tessera, target="case.out"):
        assert tessera.run("report", target).status == 0
        self.browser = browser
        self.waiting = require_module("Selenium", "selenium.webdriver.support.ui")
        browser.get_log("performance")
        browser.get((tessera.results / "report.html").as_uri())
        self.wait_for(lambda: self.evaluate("document.body.dataset.state == 'ready' && !!picture.data"))

    def evaluate(self, script):
        return self.browser.execute_script(f"return {script}")

    def wait_for(self, condition):
        return self.waiting.WebDriverWait(self.browser, 30, 0.1).until(lambda _: condition())

    def element(self, name):
        return self.browser.find_element("id", name)

    def choose(self, menu, text):
        self.waiting.Select(self.element(menu)).select_by_visible_text(text)

    def changes_the_picture(self, action):
        before = self.element("picture").screenshot_as_png
        action()
        self.wait_for(lambda: self.element("picture").screenshot_as_png != before)

    def turn(self):
        eye = "picture._fullLayout.scene._scene.getCamera().eye"
        before = self.evaluate(eye)
        drag = webdriver.ActionChains(self.browser).move_to_element(self.element("picture")).click_and_hold()
        drag.move_by_offset(20, 5).move_by_offset(40, 20).release().perform()
        self.wait_for(lambda: self.evaluate(eye) != approx(before, abs=0.05))

    def under_the_pointer(self):
        def nudge():
            webdriver.ActionChains(self.browser).move_to_element(self.element("picture")).move_by_offset(2, 2).perform()
            return self.element("pointer").text

        self.evaluate("picture.scrollIntoView()")
        return self.wait_for(nudge)

    def range_of_colors(self):
        return self.evaluate("[Math.min(...picture.data[0].intensity), Math.max(...picture.data[0].intensity)]")

    def assert_sound(self, sections):
        assert self.evaluate("[...document.querySelectorAll('section')].map(section => section.id)") == sections
        assert self.evaluate("document.querySelectorAll('main img').length") == 0
        assert self.browser.get_log("browser") == []
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        requests = [
            event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"
        ]
        assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [self.browser.current_url]


def test_a_steady_run(browser, tessera):
    export(tessera.folder, PLATE, "plate.step")
    summary = tessera.solve(PULLED)
    page = Page(browser, tessera)
    assert NAME in page.element("answer").text
    assert NAME in page.element("loads").text
    assert f"Peak stress: {summary['peak_stress']['value']:.4g}" in page.element("picture").text
    assert "face_" in page.under_the_pointer()
    page.turn()
    page.changes_the_picture(lambda: page.choose("field", "displacement magnitude"))
    assert page.range_of_colors() == approx([0, summary["max"]["value"]], rel=1e-5)
    assert page.evaluate("Math.max(...picture.data[0].x)") > 42
    page.changes_the_picture(lambda: page.choose("deformation", "undeformed"))
    assert page.evaluate("Math.max(...picture.data[0].x)") == approx(40)
    page.choose("field", "boundaries")
    assert page.evaluate("[...legend.children].map(button => button.textContent)") == [NAME, "pin"]
    page.assert_sound(["answer", "warnings", "view", "loads", "lines", "problem"])


def test_a_run_in_time(browser, tessera):
    summary = tessera.solve(WARMED, "time={end: 1, step: 0.1, initial: 0}", "output.every=5")
    page = Page(browser, tessera)
    assert "unused_name" in page.element("warnings").text
    assert NAME in page.element("history").text
    assert page.range_of_colors() == approx([0, summary["max"]["value"]], rel=1e-5)
    page.turn()
    page.changes_the_picture(lambda: page.choose("time", "0.5"))
    assert page.range_of_colors()[1] == approx(float(tessera.history()[4]["max.value"]), rel=1e-5)
    page.changes_the_picture(lambda: page.choose("field", "heat_flux x"))
    assert page.range_of_colors()[0] == approx(-1, rel=0.01)
    page.assert_sound(["answer", "warnings", "view", "loads", "history", "problem"])


def test_a_sweep(browser, tessera):
    cases = {NAME: {}, "boost": {"define.watts": 3}, "wrong": {"materials.default.conductivity": -1}}
    assert tessera.attempt({**WARMED, "cases": cases, "sweep": {"degree": [1, 2]}}).status == 1
    page = Page(browser, tessera)
    assert "How far the results moved from boost_degree=1 to boost_degree=2" in page.element("cases").text
    assert "conductivity is not positive" in page.element("warnings").text
    assert NAME in page.element("sweep").text
    page.choose("sweep-result", "Heat into the body through xmin")
    assert page.evaluate("document.getElementById('sweep-plot').data.flatMap(trace => trace.y)") == approx(
        [-1, -1, -3, -3]
    )
    page.choose("case", "boost_degree=2")
    assert page.range_of_colors() == approx([0, 3])
    page.turn()
    page.changes_the_picture(lambda: page.choose("field", "the mesh's groups"))
    page.assert_sound(["cases", "warnings", "one-case", "view", "loads", "answer", "sweep", "problem"])


def test_modes_swing(browser, tessera):
    tessera.solve(tessera.configs / "nafems_fv32.yaml", "degree=2", "output.directory=case.out")
    page = Page(browser, tessera)
    assert "Frequency of mode 6" in page.element("answer").text
    second = page.element("mode").text.split("\n")[1]
    assert second.startswith("2: 130.")
    page.changes_the_picture(lambda: page.choose("mode", second))
    at_rest = page.evaluate("picture.data[0].y.reduce((a, b) => a + b)")
    page.element("animate").click()
    page.wait_for(lambda: page.evaluate("picture.data[0].y.reduce((a, b) => a + b)") != at_rest)
    page.element("animate").click()
    page.wait_for(lambda: page.evaluate("picture.data[0].y.reduce((a, b) => a + b)") == at_rest)
    page.assert_sound(["answer", "warnings", "view", "loads", "problem"])


def test_load_against_displacement(browser, tessera):
    pulled = ["boundaries.ends=null", "boundaries.ymin.displacement=[free, 0]", "boundaries.xmin=null"]
    there_and_back = 'boundaries.ymax.displacement=[free, "table(t, 0, 0, 0.5, 0.05, 1, 0)"]'
    tessera.solve(tessera.configs / "hill_pipe.yaml", *pulled, there_and_back, "output.directory=case.out")
    page = Page(browser, tessera)
    traces = page.evaluate("[...document.querySelectorAll('#loading .js-plotly-plot')].map(plot => plot.data[0])")
    rows = tessera.history()
    assert len(traces) == 2
    assert traces[0]["x"] == approx([0, *(float(row["boundaries.ymax.mean.y"]) for row in rows)], abs=1e-6)
    assert traces[0]["y"] == approx([0, *(float(row["boundaries.ymax.force.y"]) for row in rows)], rel=1e-5)
    page.changes_the_picture(lambda: page.choose("field", "plastic_strain"))
    assert page.range_of_colors() == approx([2 * 0.005 - 3 * 240 / 210000] * 2, rel=1e-4)
    page.assert_sound(["answer", "warnings", "view", "loads", "loading", "history", "problem"])


def test_a_part_before_its_solve(browser, tessera):
    export(tessera.folder, PLATE, "plate.step")
    tessera.write(tessera.run("init", "plate.step").out)
    page = Page(browser, tessera, "case.yaml")
    face = page.under_the_pointer().split(",")[0]
    page.changes_the_picture(browser.find_element("xpath", f"//button[text()='{face}']").click)
    assert f"{face} plane 400 (20, 0, 5)" in page.element("part").text
    page.assert_sound(["warnings", "view", "loads", "part", "problem"])
