"""What is on the wire: HTTP's rules, and UCP."""

from typing import Any

Json = dict[str, Any]
