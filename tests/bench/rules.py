"""Makes YARA rules shaped like a public collection's: mostly text, some hex and a few regexes, and few that match."""

import re
from random import Random

RULES = 400
# One rule in this many is written from the samples, and so matches.
MATCHING = 10
# fmt: off
WORDS = (
    "beacon", "inject", "payload", "mutex", "ransom", "wallet", "loader", "token", "remote", "thread", "shadow",
    "keylog", "config", "update", "service", "proxy", "shell", "crypt", "upload", "victim", "process", "memory",
    "screen", "cookie", "install", "socket", "task", "dump", "stage", "agent",
)
# fmt: on


class Author:
    def __init__(self, samples: list[bytes]) -> None:
        self._random = Random(9)
        self._samples = samples
        self._phrases: list[list[bytes]] = [
            re.findall(rb"(?<=\0)[A-Za-z][A-Za-z %:_-]{15,40}(?=\0)", sample) for sample in samples
        ]

    def rules(self) -> str:
        return "\n".join(self._rule(number) for number in range(RULES))

    def _rule(self, number: int) -> str:
        random = self._random
        source = random.randrange(len(self._samples)) if number % MATCHING == 0 else None
        makers = random.choices([self._text, self._hex, self._regex], weights=[70, 23, 7], k=random.randint(3, 8))
        strings = "".join(f"    $s{index} = {make(source)}\n" for index, make in enumerate(makers))
        condition = random.choice(
            ["any of them", "2 of them", "all of them", "$s0 and 2 of them", "uint32(0) == 0x464c457f and 3 of them"]
        )
        return f"rule r{number} {{\n  strings:\n{strings}  condition:\n    {condition}\n}}"

    def _phrase(self, source: int | None) -> str:
        if source is not None:
            return self._random.choice(self._phrases[source]).decode()
        words = self._random.sample(WORDS, self._random.randint(3, 4))
        return self._random.choice([" ".join(words), "_".join(words), "".join(map(str.title, words))])

    def _text(self, source: int | None) -> str:
        modifiers = ["", "fullword", "ascii wide", "wide", "nocase", "ascii wide nocase"]
        return f'"{self._phrase(source)}" {self._random.choices(modifiers, weights=[35, 25, 15, 10, 10, 5])[0]}'

    def _hex(self, source: int | None) -> str:
        """Bytes from a program, with wildcards and a jump. In a rule that should not match, the end differs."""
        random, piece = self._random, b""
        sample = random.choice(self._samples) if source is None else self._samples[source]
        # Nobody writes a rule from padding or a table.
        while len(set(piece)) < 18:
            start = random.randrange(len(sample))
            piece = sample[start : start + 24]
        tokens = (piece if source is not None else piece[:-3] + random.randbytes(3)).hex(" ").split()
        tokens[6:8] = ["??", "??"]
        if random.random() < 0.4:
            tokens[13:16] = ["[2-6]"]
        return f"{{ {' '.join(tokens)} }}"

    def _regex(self, source: int | None) -> str:
        phrase = self._phrase(source)
        if source is not None:
            return f"/{phrase[:9]}.{{1,4}}{phrase[11:]}/"
        first, second = self._random.sample(WORDS, 2)
        return self._random.choice(
            [
                rf"/https?:\/\/[a-z0-9.-]{{4,40}}\/{first}\/{second}\.php/",
                rf"/{first}_{second}[0-9]{{2,6}}\.(exe|dll|dat)/ nocase",
                rf"/{phrase}=[A-Za-z0-9+]{{16,64}}/",
            ]
        )
