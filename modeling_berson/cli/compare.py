"""`berson compare`."""

from pathlib import Path

from .parsing import Parser, count


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="berson compare",
        usage="berson compare [RECIPE.yaml] --data DATA --output-dir D [--presets P ...] [--seeds S ...] [flags]",
        description="Train and evaluate several presets alike, and write the paper's tables. Run it again to resume.",
        epilog="The recipe and all other flags are those of `berson train`.",
    )
    parser.add_argument("--output-dir", "--output_dir", required=True, type=Path)
    parser.add_argument(
        "--presets",
        nargs="+",
        help="`all`, presets, ablations or PRESET-LOSS (default: the 18 of the paper's tables)",
    )
    parser.add_argument("--seeds", "--seed", nargs="+", type=int, default=[42])
    parser.add_argument("--split", default="validation", help="what to evaluate on (default: validation)")
    parser.add_argument("--jobs", type=count, default=1, help="runs at a time, to fill a large GPU (default: 1)")
    flags, rest = parser.parse_known_args(argv)

    from transformers.utils import logging

    from ..presets import USUAL_SYSTEMS
    from ..training.comparison import Comparison

    logging.disable_progress_bar()
    systems, seeds = list(dict.fromkeys(flags.presets or USUAL_SYSTEMS)), list(dict.fromkeys(flags.seeds))
    print(Comparison(rest, flags.output_dir, systems, seeds, flags.split, flags.jobs).run(), end="")
