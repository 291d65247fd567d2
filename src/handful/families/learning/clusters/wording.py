"""`Clusters`: how many there are, and whether they stand out from noise."""

from handful.families.learning.clusters.result import Clusters
from handful.render import apa, procedure
from handful.render.prose import cite


def sentence(clusters: Clusters) -> str:
    names = list(clusters.centres)
    columns = apa.series(names) if len(names) <= 6 else f"{len(names):,} columns"
    opening = f"On {columns} ({apa.size(clusters.n)}), {clusters.method_title}"
    tested = "" if clusters.pvalue is None else apa.pvalue(clusters.pvalue)
    if clusters.k == 1:
        best = f" (for the best division tried, {tested})" if tested else ""
        return f"{opening} gave one cluster: none stood out from a single population{best}."
    scores = {"mean silhouette": clusters.silhouette, "lowest stability": clusters.stability}
    named = (f"{name} {apa.value(score, 2)}" for name, score in scores.items() if score is not None)
    figures = apa.joined(*named, tested and f"{tested} against a single population")
    sizes = apa.series(f"{size:,}" for size in clusters.sizes)
    return f"{opening} gave {clusters.k} clusters, of {sizes} rows: {figures}."


def methods(clusters: Clusters) -> str:
    source, draws = cite(["Ward 1963"] if clusters.method == "ward" else []), clusters.n_resamples
    judged = "Clusters were judged by silhouette width and by stability when rows are left out"
    if draws:
        judged += f", and tested against {draws:,} draws of each of three kinds of noise"
    return procedure.paragraph(
        f"Columns were scaled to the same SD, and rows divided by {clusters.method_title}{source}.",
        f"{judged}{cite(clusters.sources)}, with the seed {clusters.seed}.",
        procedure.assumptions(clusters.assumes),
        procedure.left_out(clusters.dropped),
    )
