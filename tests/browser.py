"""Headless Chromium, for the report's tests and its benchmark. It opens local files only."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def watched_page(browser, width=1280, height=800, **options):
    """A page with storage of its own. It must log nothing, and ask for nothing but local pages."""
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    page = context.new_page()
    page.problems = problems = []

    def on_request(request):
        if not (request.is_navigation_request() and request.url.startswith("file://")):
            problems.append(request.url)

    page.on("request", on_request)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    try:
        yield page
    finally:
        context.close()
        assert not problems, problems
