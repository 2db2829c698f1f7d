"""Starts Chromium, and drives the console in it as a user does."""

import shutil

from tests.driving import ADMIN_KEY, eventually

WAIT_MS = 60_000
_FLAGS = "disable-gpu disable-quic disable-background-networking disable-component-update"


def launch(playwright):
    flags = [f"--{flag}" for flag in _FLAGS.split()]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class Tab:
    """`errors` has all that the browser logged as one: failed requests, scripts and policies."""

    def __init__(self, browser, url, **options):
        self.url, self.errors = url, []
        self.page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(WAIT_MS)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))

    def sign_in(self, key=ADMIN_KEY):
        self.open("/sign-in")
        self.fill("Access key", key)
        self.go("Sign in")
        return self

    def open(self, path):
        self.page.goto(f"{self.url}/console{path}")

    def button(self, name):
        """The button or link with this text; in a dialog if one is open."""
        within = "dialog" if self.page.locator("dialog").count() else "body"
        return self.page.locator(f'{within} :is(a, button, summary):text-is("{name}")').first

    def click(self, name):
        self.button(name).click()

    def go(self, name):
        """Click what leads to another page, and wait until that has loaded."""
        with self.page.expect_navigation():
            self.click(name)

    def confirm(self, name):
        self.page.wait_for_selector("dialog")
        self.go(name)

    def field(self, label):
        return self.page.locator(f'.field:visible:has(:text-is("{label}"))').last

    def control(self, label):
        return self.field(label).locator("input, select, textarea").first

    def fill(self, label, text):
        self.control(label).fill(text)
        self.control(label).press("Tab")

    def choose(self, label, option):
        self.control(label).select_option(label=option)

    def tick(self, label):
        self.page.locator(f'label.check:visible:has-text("{label}") input').first.click()

    def attach(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.set_input_files("input[type=file]", file)

    def drop(self, *paths):
        self.page.set_input_files("input[type=file]", list(paths))

    def fact(self, label):
        """The figure beside this label on a run's page."""
        figure = self.page.locator(f'dt:text-is("{label}") + dd').first
        return int(figure.inner_text().replace(",", ""))

    def run_job(self):
        """From a job's page to that of a run that has succeeded."""
        self.click("Run")
        self.confirm("Start run")
        self.sees("Succeeded", "h1")

    def fault(self, label):
        """The message beside a field, for which the browser has logged the API's refusal."""
        message = self.field(label).locator(".fault").inner_text()
        self.was_refused()
        return message

    def was_refused(self):
        eventually(lambda: self.page.title() and self.errors)
        assert "the server responded with a status of 4" in self.errors.pop()

    def sees(self, text, within="body"):
        self.page.locator(within).locator(f"text={text} >> visible=true").first.wait_for()

    def rows(self, within):
        """The text of each cell, once the table has rows."""
        self.page.wait_for_selector(f"{within} tbody tr")
        rows = self.page.query_selector_all(f"{within} tbody tr")
        return [
            [cell.inner_text().strip() for cell in row.query_selector_all("td")] for row in rows
        ]
