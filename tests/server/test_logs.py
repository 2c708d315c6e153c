import json
import logging

from server.logs import SafeFormatter


def test_a_librarys_warning_keeps_its_codes_and_hides_what_it_quotes():
    words, values = "Code=%s, 5%% of %r, card %d", (-32602, "mira@example.com", 4242424242424242)
    record = logging.LogRecord("a2a.server", logging.WARNING, "", 0, words, values, None)

    entry = json.loads(SafeFormatter().format(record))

    assert entry["message"] == "Code=-32602, 5% of [hidden], card [hidden]"
