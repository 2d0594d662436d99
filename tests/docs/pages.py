"""The manual's pages, parsed."""

from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

CHECKOUT = Path(__file__).parents[2]
MARKDOWN = MarkdownIt().enable("table").use(anchors_plugin, max_level=6)


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, path.name, path.read_text()
        tokens = MARKDOWN.parse(self.text)
        spans = [span for token in tokens for span in token.children or []]
        #: An indented block counts as one that names no language.
        self.blocks = [token for token in tokens if token.type in ("fence", "code_block")]
        self.inline_code = [span.content for span in spans if span.type == "code_inline"]
        self.links = [to for span in spans if (to := span.attrGet("href") or span.attrGet("src"))]
        self.anchors = {token.attrGet("id") for token in tokens if token.type == "heading_open"}

    def samples(self, language):
        return [block.content for block in self.blocks if block.info == language]

    def script(self, language):
        """Its blocks as one program, in which each line has the number that it has on the page."""
        text = ""
        for block in self.blocks:
            if block.info == language:
                text += "\n" * (block.map[0] + 1 - text.count("\n")) + block.content
        return text


PAGES = {
    path.name: Page(path)
    for path in (CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")))
}
