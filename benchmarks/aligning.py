"""The default aligner's speed, on growing samples of the silver graphs."""

import random

from common import arguments, describe_machine, timed

from leakdistill import read_corpus
from leakdistill.alignment.lexical import align_corpus


def main():
    options = arguments(__doc__).parse_args()
    describe_machine()
    examples = read_corpus(options.corpora / "silver")
    random.Random(0).shuffle(examples)
    rates = []
    for size in (len(examples) // 10, len(examples) // 3, len(examples)):
        seconds, _ = timed(align_corpus, examples[:size])
        rates.append(size / seconds)
        print(
            f"{size:,} graphs: {seconds:.1f} s, {rates[-1]:.0f} a second, "
            f"{rates[-1] / rates[0]:.2f} of the first rate"
        )


if __name__ == "__main__":
    main()
