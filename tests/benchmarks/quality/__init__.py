"""`make quality`: how good the proposals are, on the real corpora. It writes build/quality.json."""
