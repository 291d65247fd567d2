"""A `Simulation`: the sampling distribution at the largest n."""

from handful.families.teaching.result import Simulation
from handful.render import apa, procedure


def sentence(simulation: Simulation) -> str:
    truth = "" if simulation.truth is None else f" (true value {apa.value(simulation.truth)})"
    coverage = ""
    if simulation.coverage is not None and simulation.confidence_level is not None:
        coverage = (
            f", and its {apa.level(simulation.confidence_level)} CI held the true value in "
            f"{apa.percent(simulation.coverage)} of them"
        )
    return (
        f"In {simulation.n_resamples:,} samples of {apa.equals('n', simulation.n)} from "
        f"{simulation.drawn_from}, the {simulation.measure} averaged "
        f"{apa.value(simulation.mean)}{truth} "
        f"with a standard error of {apa.value(simulation.standard_error)}{coverage}."
    )


def methods(simulation: Simulation) -> str:
    sizes = apa.series(f"{size.n:,}" for size in simulation.sizes)
    title = simulation.method_title if simulation.coverage is not None else None
    return procedure.paragraph(
        f"We drew {simulation.n_resamples:,} random samples of size {sizes} from "
        f"{simulation.drawn_from} (seed {simulation.seed}).",
        f"Each sample's interval was found by {apa.the(title)}." if title else "",
    )
