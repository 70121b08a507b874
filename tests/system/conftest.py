import json
import shutil

import pytest

import needs


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or needs.missing(f"no {names[0]} on PATH")


def start(name, downloads):
    webdriver = needs.module("selenium.webdriver")
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium", "google-chrome")
        for flag in ("--headless=new", "--no-sandbox", "--disable-background-networking", "--disable-dev-shm-usage"):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Browser:
    """What a reviewer does on a page."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, path, address=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + address)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return self.script(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def names(self):
        return self.texts(".card .name")

    def script(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 30, 0.05).until(lambda _: condition())

    def click(self, start, within="body"):
        """The first button or link whose text starts so."""
        selector = f"{within} button, {within} a"
        element = self.all(selector)[[text.startswith(start) for text in self.texts(selector)].index(True)]
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, label, option):
        from selenium.webdriver.support.select import Select

        menu = self.all(f"select[aria-label='{label}']")[-1]
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", menu)
        Select(menu).select_by_visible_text(option)

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        for key in keys:
            ActionChains(self.driver).send_keys(getattr(Keys, key) if len(key) > 1 else key).perform()

    def download(self, to):
        self.click("Download")
        file = self.downloads / to.name
        self.until(lambda: file.exists() and file.stat().st_size and len(list(self.downloads.iterdir())) == 1)
        shutil.move(file, to)


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start(request.param, downloads) as driver:
        driver.set_window_size(1200, 900)
        yield Browser(driver, downloads)
