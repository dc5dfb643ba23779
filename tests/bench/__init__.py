"""Toolcrib against its peers, both sides in one run. Start it with scripts/bench."""
