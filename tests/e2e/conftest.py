import os
import signal
import tempfile
from pathlib import Path

import pytest
from harness import SANITIZED, tool

# A shell's background jobs ignore SIGINT, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=SANITIZED)
def sanitizer_reports():
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        os.chmod(directory, 0o1777)
        for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            patch.setenv(variable, f"log_path={directory}/report", prepend=":")
        yield Path(directory)


@pytest.fixture(autouse=SANITIZED)
def no_sanitizer_reports(sanitizer_reports):
    """Catches those of programs whose exit a test does not see, such as a server that it kills."""
    yield
    reports = ""
    for path in sanitizer_reports.iterdir():
        reports += path.read_text(errors="replace")
        path.unlink()
    if "SUMMARY:" in reports or "runtime error:" in reports:
        pytest.fail(reports, pytrace=False)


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
def phone(browser):
    """Makes the browser's window 390 pixels wide."""
    screen = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    yield
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.fixture
def stage(tmp_path):
    from agents import Stage

    with Stage(tmp_path) as running:
        yield running
