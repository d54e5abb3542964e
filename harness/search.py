"""Works the Search tab in a browser. Each action waits until its result is on screen."""

import re

from playwright.sync_api import expect


class SearchTab:
    """Items go by their numbers."""

    def __init__(self, screen):
        self.screen, self.page = screen, screen.page
        self.cards = self.page.locator(".after .neighbour")
        self.query = self.page.get_by_role("region", name="Query")
        self.tally = self.page.locator(".tally")
        self._results = self.page.locator(".layout[data-asked]")

    def wait(self):
        expect(self.cards).to_have_count(12)

    def items(self, which=""):
        cards = self.page.locator(f".after .neighbour{which}")
        return cards.evaluate_all("cards => cards.map((card) => card.item)")

    def unmarked(self):
        return self.items('[data-mark="null"]')

    def card(self, item):
        return self.page.locator(f'.after .neighbour[data-item="{item}"]')

    def learned(self, count):
        """Wait until the neighbours are those that so many marks give."""
        expect(self.page.locator(".after .about")).to_have_text(
            re.compile(rf" {count} (pooled )?marks?$")
        )

    def mark(self, item, alike):
        """Judge a neighbour that has no mark yet."""
        count = int(re.match(r"\d*", self.tally.inner_text())[0] or 0)
        self.card(item).get_by_label("Alike" if alike else "Different", exact=True).click()
        self.learned(count + 1)

    def pick(self, words, item):
        """Browse for some words, and make this item of those found the query."""
        self.screen.button("Browse").click()
        self.page.get_by_label("Filter", exact=True).fill(words)
        found = self.page.get_by_role("region", name="Items")
        expect(found).to_have_attribute("data-words", words)
        found.locator(f'.face[data-item="{item}"]').click()
        expect(found).to_be_hidden()
        expect(self._results).to_have_attribute("data-asked", str(item))

    def random(self):
        before = self._results.get_attribute("data-asked")
        self.screen.button("Random").click()
        expect(self._results).not_to_have_attribute("data-asked", before)

    def type(self, text):
        self.page.get_by_label("Your query").fill(text)
        self.page.get_by_label("Your query").press("Enter")

    def choose(self, file, kind="query"):
        """Choose the file of a query, or of a "model"."""
        self.page.locator(f'input[name="{kind}"]').set_input_files(file)

    def download(self, title, folder):
        with self.page.expect_download() as waiting:
            self.screen.button(title).click()
        waiting.value.save_as(path := folder / waiting.value.suggested_filename)
        return path
