import shutil

import pytest
from playwright.async_api import async_playwright, expect

expect.set_options(timeout=20_000)

_NOT_WANTED = (
    # Drawing the browser's own toolbar costs a second of CPU for each window, even headless.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("WebUIReloadButton", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    # Playwright turns these off, in a list that this one replaces.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter", "PaintHolding"),
    *("ThirdPartyStoragePartitioning", "AvoidCorsURLLoaderRestartOnRedirect", "AimEnabled"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
)


@pytest.fixture
async def page():
    """A Chromium tab that reaches only this machine. A script or policy error fails the test."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        f"--disable-features={','.join(_NOT_WANTED)}",
        "--disable-gpu",
        "--disable-software-rasterizer",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        context = await browser.new_context(locale="en-US", reduced_motion="reduce")
        faults = []
        context.on("weberror", lambda event: faults.append(str(event.error)))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        yield await context.new_page()
        await browser.close()
    assert faults == []


@pytest.fixture
def cheap_hashes(monkeypatch):
    monkeypatch.setattr("store.staff.accounts._COST", (16, 1, 1))
    monkeypatch.setattr("store.staff.accounts.NO_PASSWORD", "16:1:1:00:")
