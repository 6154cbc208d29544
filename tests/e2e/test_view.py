"""The server of `cprof view`, and its page in Chromium, on the story of tests/view/simulate.c."""

import http.client
import json
from urllib.parse import unquote, urlsplit

import pytest

from support import profile_json
from support.processes import wait_until
from support.reading import chromium, serve, simulate

VIEWER = "https://profiler.firefox.com"
ENTER, ESCAPE, LEFT, RIGHT, DOWN = "\ue007", "\ue00c", "\ue012", "\ue014", "\ue015"


@pytest.fixture
def address(cprof):
    simulate("story", cprof.data, "one")
    return serve(cprof)[1]


def get(url, **headers):
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


class Page:
    def __init__(self, driver):
        self.driver = driver

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def expect(self, selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        wait_until(
            lambda: text in self.driver.execute_script(script, selector), f"{text} shows", 20
        )

    def drag(self, start, end):
        """Over the timeline, between two shares of its width."""
        from selenium.webdriver import ActionChains  # noqa: PLC0415

        width = self["#timeline"].size["width"]
        mouse = ActionChains(self.driver, duration=0)
        mouse.move_to_element_with_offset(self["#timeline"], int(width * (start - 0.5)), 0)
        mouse.click_and_hold().move_by_offset(int(width * (end - start)), 0).release().perform()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
    # A script's exception or a breach of the page's policy; refused questions are shown instead.
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def test_only_the_token_and_a_loopback_name_open_the_server(address):
    base, token, _ = address.rsplit("/", 2)
    assert get(address).status == get(address, Host="localhost:9").status == 200
    assert get(address, Host="127.0.0.1.example.org").status == 421
    for path in ("", "tree", f"{token[:-1]}x/tree", f"{token}x/tree", f"{token}/../tree"):
        assert get(f"{base}/{path}").status == 404
    assert get(address + "tree").getheader("Access-Control-Allow-Origin") is None
    assert "not a time" in json.loads(get(address + "tree?since=%ff").body)["error"]


def test_a_json_file_goes_to_the_firefox_profiler(cprof):
    simulate("story", cprof.data, "one")
    cprof.run("export", "-o", "p.json.gz")
    run, address = serve(cprof, "p.json.gz", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    url = unquote(address.removeprefix(f"{VIEWER}/from-url/"))
    response = get(url)
    assert response.body == (cprof.folder / "p.json.gz").read_bytes()
    assert response.getheader("Access-Control-Allow-Origin") == VIEWER
    assert f"ssh -N -L {urlsplit(url).port}:{urlsplit(url).netloc} " in run.stop().stderr


def test_the_timeline_adds_up_from_samples_and_from_summaries(cprof, address):
    def seconds():
        answer = json.loads(get(address + "timeline?by=pod&process=web").body)
        (series,) = answer["series"]
        assert series["name"] == "web-1"
        return answer["detailed"], sum(series["millicores"]) * answer["step"] / 1e6

    assert seconds() == (True, pytest.approx(8.01, rel=0.01))
    for window in cprof.windows():
        with open(window, "ab") as file:
            file.truncate(4 << 20)  # too large to read in detail, and only its summary is sound
    (cprof.data / "changed").touch()
    assert seconds() == (False, pytest.approx(8.01, rel=0.02))


def test_a_large_range_is_estimated_until_all_is_asked_for(cprof, page):
    simulate("story", cprof.data, "one")
    first = cprof.windows()[0]
    with open(first, "ab") as file:
        file.truncate(150 << 20)  # only its size and summary count here
    page.driver.get(serve(cprof, "--run", "all")[1])
    page.expect("#notice", "Estimated from 50.0%")
    page.expect("#summary", "About")
    page["#notice button"].click()
    page.expect("#summary", "8,010 samples")


def test_ranges_filters_and_the_address(cprof, address, page):
    page.driver.get(address)
    page.expect("#summary", "6,010 samples")
    page.expect("#legend", "webdb")
    page.drag(0.24, 0.49)
    page.expect("#summary", "2,000 samples")
    page["#legend button"].click()
    page.expect("#summary", "1,500 samples")
    page["#filter-key"].send_keys("focus")
    page["#filter-value"].send_keys("render", ENTER)
    page.expect("#summary", "500 ms of CPU")
    page.driver.refresh()
    page.expect("#summary", "500 ms of CPU")
    link = page["#firefox"].get_attribute("href").removeprefix(f"{VIEWER}/from-url/")
    (cprof.folder / "p.json.gz").write_bytes(get(unquote(link)).body)
    assert profile_json.load(cprof.folder / "p.json.gz").folded().total() == 500
    page.driver.back()
    page.expect("#summary", "1,500 samples")
    page["#filter-value"].send_keys("nginx", ENTER)
    page["#chips button"].click()
    page.expect("#notice", "there is: web, db")


def test_the_keyboard_reaches_everything(address, page):
    page.driver.get(address)
    page.expect("#summary", "6,010 samples")
    page["#flame"].send_keys(DOWN, RIGHT, ENTER)
    page.expect("#detail", "db · 800 ms (13.3%)")
    page.expect("#table tbody", "scan13.3%13.3%")
    page["#flame"].send_keys(ESCAPE, "i", DOWN)
    page.expect("#detail", "parse · 4 s")
    page["#flame"].send_keys("/", "ren|sca")
    page.expect("#matched", "30.1% match")
    page["#flame"].send_keys(ESCAPE, "c")
    page.expect("#summary", "+50.3% against")
    page.expect("#table tbody", "parse+2 s+2 srender≈+10 ms")
    page["#timeline"].send_keys("c", LEFT * 4, "m", "d")
    page.expect("#summary", "4,000 samples")
    page.expect("#table tbody", "request20050 ms90 ms99 ms100 ms")
    assert page["html"].get_attribute("class") == "dark"


def test_following_shows_new_windows(cprof, address, page):
    last = cprof.windows()[-1]
    last.rename(cprof.folder / "later")
    page.driver.get(address + "#follow=1")
    page.expect("#summary", "3,005 samples")
    (cprof.folder / "later").rename(last)
    page.expect("#summary", "6,010 samples")


def test_exported_pages_stand_alone_and_keep_names_as_text(cprof, page):
    simulate("story", cprof.data, "one")
    cprof.run("export", "-o", "one.html")
    cprof.run("diff", "-o", "diff.html")
    for name, summary in (("one.html", "6,010 samples"), ("diff.html", "+50.3% against")):
        page.driver.get((cprof.folder / name).as_uri())
        page.expect("#summary", summary)
        page.expect("#table", "</script><!--<img src=x onerror=alert(1)>")
        script = "return document.images.length + performance.getEntriesByType('resource').length"
        assert page.driver.execute_script(script) == 0
