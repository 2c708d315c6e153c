"""Finding order references in text: in the shop's own form, or whatever is called one."""

import re

from store.ids import REFERENCE_PATTERN

_LABEL = r"(?:order|confirmation|tracking)(?: (?:number|no\.?|id|ref\w*|code)\b\.?|\s*#)|reference"
_REFERENCE = re.compile(
    rf"\b({REFERENCE_PATTERN})\b"
    rf"|\b(?i:(?:{_LABEL})(?: is)?)[\s:#*`\"]{{0,6}}((?=[\w-]{{0,40}}\d)\w[\w-]{{2,40}}\w)"
    r"|\b(?i:order) [*`]{0,2}((?=[\w-]{0,40}\d)[A-Z][\w-]{2,40}\w)"
)


def references(text: str) -> set[str]:
    return {"".join(groups) for groups in _REFERENCE.findall(text)}
