"""A model's Markdown as HTML: emphasis, lists and tables, but no links, pictures or markup."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


def prose(markdown: str) -> Markup:
    return Markup(_parser().render(markdown))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True}).disable(["code", "reference"])
    # A product's text could talk a model into a link or a picture, so only the label stays.
    # Its headings would upset the page's own, and the content security policy allows no style.
    tags = {
        "link_open": "",
        "link_close": "",
        "image": "",
        "heading_open": "<p><strong>",
        "heading_close": "</strong></p>",
        "th_open": "<th>",
        "td_open": "<td>",
    }
    for token, html in tags.items():
        parser.add_render_rule(token, lambda *_, html=html: html)
    return parser
