"""Search for fractions of minimum aberration, and write the catalogue that `tunewright.designs` reads.

A beam of the best designs of each size is grown by one column and shrunk by one column, in turn. It also starts from
designs that growth rarely reaches: those without words of odd length, doubled smaller ones, and cyclic ones.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from tunewright.designs import columns as fractions

# Runs: the most factors, and the width of the beam.
SIZES = {8: (4, 9), 16: (8, 9), 32: (16, 50), 64: (32, 100), 128: (64, 200), 256: (80, 120), 512: (160, 60)}
SIZES |= {1024: (40, 40), 2048: (45, 15), 4096: (65, 4)}
# Runs: a primitive polynomial of the field with that many elements.
FIELDS = {256: 0x11D, 4096: 0x1053}
MIX = np.random.default_rng(0).integers(1, 2**63, fractions.LONGEST_WORD + 1, dtype=np.uint64)


def signatures(counts):
    """For each column, a hash that does not depend on how the factors are labelled."""
    mixed = MIX @ counts.astype(np.uint64)
    return (mixed ^ (mixed >> np.uint64(29))) * MIX[0]


class Beams:
    def __init__(self, runs, width, allowed):
        self.runs, self.width, self.allowed, self.by_size = runs, width, np.array(allowed), defaultdict(dict)

    def sweep(self, most):
        least = self.runs.bit_length() - 1
        for size in range(least, most):
            self.step(size, +1)
        for size in range(most, least + 1, -1):
            self.step(size, -1)

    def offer(self, columns, counts=None):
        counts = fractions.subset_counts(columns, self.runs) if counts is None else counts
        clear = int(np.sum((counts[2] == 1) & (counts[1] == 0)))
        key = (*counts[3:, 0].tolist(), -clear, int(signatures(counts).sum()))
        self.by_size[len(columns)].setdefault(key, (columns, counts))

    def best(self, size):
        self.by_size[size] = dict(sorted(self.by_size[size].items())[: self.width])
        return list(self.by_size[size].values())

    def step(self, size, change):
        """Offer the most promising designs with one column more (+1) or fewer (-1)."""
        moves = []
        for columns, counts in self.best(size):
            options = np.array(columns) if change < 0 else self.allowed[counts[1, self.allowed] == 0]
            options = options[np.unique(signatures(counts)[options], return_index=True)[1]]
            words = counts[2:-1, options] if change > 0 else -self.words_with(counts, options)
            after = counts[3:, :1] + words
            for at in np.lexsort(after[::-1])[:30]:
                moves.append((after[:, at].tolist(), int(options[at]), columns, counts))
        for _, column, columns, counts in sorted(moves, key=lambda move: move[0])[: 5 * self.width]:
            if change > 0:
                self.offer([*columns, column], fractions.with_column(counts, column))
            else:
                fewer = counts.copy()
                for length in range(1, len(fewer)):
                    fewer[length] -= fewer[length - 1, np.arange(self.runs) ^ column]
                self.offer([each for each in columns if each != column], fewer)

    @staticmethod
    def words_with(counts, columns):
        """The words of each length, from 3, that hold each of these columns of the design."""
        words = [np.zeros_like(columns)] * 3
        for length in range(3, len(counts)):
            words.append(counts[length - 1, columns] - counts[length - 2, 0] + words[length - 2])
        return np.array(words[3:])


def cyclic(runs):
    """The roots of unity of order sqrt(runs) + 1, of which no four sum to zero."""
    powers = [1]
    for _ in range(runs - 2):
        powers.append(min(powers[-1] * 2, powers[-1] * 2 ^ FIELDS[runs]))
    return powers[:: round(runs**0.5) - 1]


def on_base_factors(columns, runs):
    """The other columns, written in terms of the first independent ones. None if too few are independent."""
    span = [0]
    for column in columns:
        if column not in span:
            span += [each ^ column for each in span]
    names = {column: name for name, column in enumerate(span)}
    return sorted(names[each] for each in columns if names[each].bit_count() > 1) if len(span) == runs else None


def main():
    lines, smaller = ["# Made by scripts/search_fractions.py. Each line: the runs, then the added columns."], None
    for runs, (most, width) in SIZES.items():
        beams, base = Beams(runs, width, range(1, runs)), fractions.base_columns(runs)
        even = Beams(runs, width, [column for column in range(runs) if column.bit_count() % 2])
        for each in (beams, even):
            each.offer(base)
            each.sweep(most)
        for size in range(len(base), most + 1):
            beams.by_size[size] |= even.by_size[size]
        if runs in FIELDS:
            beams.offer(cyclic(runs))
        for size in range(len(base), most // 2 + 1) if smaller else ():
            for columns, _ in smaller.best(size)[:20]:
                beams.offer(columns + [each + runs // 2 for each in columns])
        beams.sweep(most)
        beams.sweep(most)
        for size in range(len(base) + 2, most + 1):
            added = next(filter(None, (on_base_factors(columns, runs) for columns, _ in beams.best(size))))
            lines.append(" ".join(map(str, [runs, *added])))
        print(runs, "runs done", flush=True)
        smaller = beams
    Path(fractions.__file__).with_name("catalogue.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
