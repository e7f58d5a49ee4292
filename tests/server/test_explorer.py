import shutil
from itertools import combinations

import pytest
from playwright.sync_api import expect, sync_playwright

from leakdistill.corpus import format_example
from tests.support import HOSTILE, HOSTILE_TEXT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture
def page(address):
    """Fails the test on any script error, dialog, or request to another origin."""
    faults = []

    def route(call):
        if call.request.url.startswith(address + "/"):
            call.continue_()
        else:
            faults.append(call.request.url)
            call.abort()

    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        opened.route("**/*", route)
        for event in ("pageerror", "dialog"):
            opened.on(event, lambda fault: faults.append(fault))
        opened.on(
            "console", lambda message: "Security Policy" in message.text and faults.append(message.text)
        )
        expect.set_options(timeout=90_000)
        opened.goto(address)
        yield opened
    assert not faults


def explore(page, text):
    page.fill("#text", text)
    with page.expect_response("**/views"):
        page.keyboard.press("Control+Enter")


def test_all_four_panels_by_keyboard(page, sample):
    page.keyboard.type(sample[0].text)
    page.keyboard.press("Enter")
    expect(page.locator("#trace")).to_be_visible()
    expect(page.locator("#graph")).to_contain_text(sample[0].amr.units[0].label)
    for _ in range(3):  # Past the two buttons, to the first aligned word.
        page.keyboard.press("Tab")
    lit = page.locator("#graph g, #linearization span").evaluate_all(
        "all => all.filter(e => getComputedStyle(e).filter !== 'none').map(e => e.classList[0])"
    )
    assert {"word", "concept", "g0"} <= set(lit)

    page.locator("#kind input").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#arcs .unaligned")).to_have_count(0)
    while page.evaluate("document.activeElement.dataset.node") != "0":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#neighbours")).to_contain_text("“<s>” has degree 1")

    expect(page.locator("#shifts tbody tr")).to_have_count(2)
    page.locator("#steps button").last.press("Enter")
    expect(page.locator("#distributions")).to_contain_text("The graph has “</s>” here")


def test_the_worked_example_and_the_narrow_page(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#example")
    expect(page.locator("#trace")).to_be_visible()
    assert page.locator("#full .unaligned text").all_text_contents() == [":location"]
    page.locator("#arcs .unaligned").click()
    expect(page.locator("#neighbours")).to_contain_text("“:location” has degree 3")
    expect(page.locator("#neighbours tr", has_text="itself")).to_contain_text("0.333")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_no_labels_overlap_in_the_browsers_own_font(page, sample):
    explore(page, format_example(max(sample, key=lambda example: len(example.amr.units))))
    expect(page.locator("#results")).to_be_visible()
    for picture in ("graph", "units", "full", "contracted", "arcs", "matrix"):
        boxes = page.locator(f"#{picture} text").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) > 10
        for a, b in combinations(boxes, 2):
            assert (
                max(
                    a["left"] - b["right"],
                    b["left"] - a["right"],
                    a["top"] - b["bottom"],
                    b["top"] - a["bottom"],
                )
                >= 0
            )


def test_markup_stays_text_and_mistakes_are_explained(page):
    explore(page, HOSTILE)
    expect(page.locator("#trace")).to_be_visible()
    expect(page.locator("#penman")).to_contain_text(HOSTILE_TEXT)
    assert "<script>" in page.locator("#graph text").all_text_contents()
    assert page.locator("main :is(script, img)").count() == 0
    explore(page, "# ::snt Go.\n(g / go-02")
    expect(page.locator("#status")).to_contain_text("The pasted graph:2:")
    expect(page.locator("#results")).to_be_hidden()


def test_the_api_docs_load(page):
    page.click("text=HTTP API")
    expect(page.get_by_text("/health").first).to_be_visible()
