import os

import pytest
from harness import tool


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, kept off the network."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for flag in (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900"
    ).split():
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(tool("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def stage(tmp_path):
    from agents import Stage

    with Stage(tmp_path) as running:
        yield running
