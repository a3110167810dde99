"""What was decided, left out or filled in on the way to a result. Commands print these, and Python warns of them."""

from collections.abc import Iterator, Mapping, Sequence

from ajive_cli.errors import counted, few, paste
from ajive_cli.model.omissions import SCREENED, Doubt, LeftOut, Omission
from ajive_cli.model.record import Adjustment, Kind, RankReason, Record, ViewRecord

MATCHED_BY_POSITION = "Samples were matched by position, since not every view has ids."
#: Where sharing drops more than this share of the samples, --samples all is worth a mention.
_MANY_DROPPED = 0.1
_MOST_VIEWS_NOTED, _MOST_SHOWN = 8, 3
_KINDS = {
    Kind.COUNTS: "counts, which were normalised for depth and logged (counts)",
    Kind.PEAKS: "counts of peaks, which were normalised for depth and frequency, and logged (tfidf)",
    Kind.NORMALISED_COUNTS: "normalised counts, which were logged (log1p)",
    Kind.INTENSITIES: "unlogged intensities, which were logged, with any 0 as not measured (log)",
    Kind.MIXED_UNITS: "features in different units, which were scaled to unit variance",
}


def notes(record: Record) -> list[str]:
    sentences = [*_sample_notes(record), *_method_notes(record)]
    by_view = [own for view in record.views if (own := list(_view_notes(view)))]
    sentences += [sentence for own in by_view[:_MOST_VIEWS_NOTED] for sentence in own]
    if len(by_view) > _MOST_VIEWS_NOTED:
        sentences.append(f"diagnostics.json has notes like these on {len(by_view) - _MOST_VIEWS_NOTED:,} more views.")
    return sentences


def respelling(place: str, spellings: Mapping[str, str], noun: str = "id") -> str:
    pairs = [f"{own!r} as {other!r}" for own, other in spellings.items()]
    more = f" and {len(pairs) - _MOST_SHOWN:,} more" if len(pairs) > _MOST_SHOWN else ""
    shown = ", ".join(pairs[:_MOST_SHOWN])
    return f"{place}: {counted(len(pairs), noun)} matched to another spelling: {shown}{more}."


def columns_in_words(adjusted: Adjustment) -> str:
    kinds = ("linear" if one.levels is None else counted(len(one.levels), "group") for one in adjusted.columns)
    return ", ".join(f"{one.name} ({kind})" for one, kind in zip(adjusted.columns, kinds, strict=True))


def keep_notes(unknown: Sequence[str], respelt: Mapping[str, str] | None) -> Iterator[str]:
    if unknown:
        yield f"--keep lists {counted(len(unknown), 'id')} that no view has: {few(unknown)}."
    if respelt:
        yield respelling("--keep", respelt)


def screening_notes(name: str, left_out: Sequence[LeftOut], doubtful: Sequence[Doubt]) -> Iterator[str]:
    for entry in left_out:
        if entry.cause in SCREENED:
            can_return = entry.kind == "column" or entry.cause in (Omission.UNLIKE_FEATURES, Omission.UNLIKE_SAMPLES)
            yield _left_out(name, entry) + f" {paste('--columns', f'{name}=.')} would keep them." * can_return
    for doubt in doubtful:
        if kept := _not_left_out(doubt.labels, doubt.kind, left_out):
            yield (
                f"{name}: {counted(len(kept), doubt.kind)} kept, though unlike the others in "
                f"{doubt.odd}: {few(kept)}. Leave out any that is annotation."
            )


def _not_left_out(labels: Sequence[str], kind: str, left_out: Sequence[LeftOut]) -> list[str]:
    gone = {label for entry in left_out if entry.kind == kind for label in entry.labels}
    return [label for label in labels if label not in gone]


def _left_out(name: str, entry: LeftOut) -> str:
    return f"{name}: {counted(len(entry.labels), entry.kind)} left out, {entry.reason}: {few(entry.labels)}."


def _sample_notes(record: Record) -> Iterator[str]:
    if record.matched_by == "position":
        yield MATCHED_BY_POSITION
    yield from keep_notes(record.keep_unknown, record.keep_respelt)
    if record.n_subjects:
        yield f"Chance, agreement and resampling count {record.n_subjects:,} subjects, not their samples."
    if copies := record.replicates:
        yield (
            f"{len(copies.samples):,} samples are near copies or opposites of others in every view "
            f"({few(copies.samples)}). Against chance they count as {counted(copies.groups, 'sample')}."
        )
    entries = (entry for view in record.views for entry in view.left_out if entry.cause == Omission.NOT_SHARED)
    unshared = len({label for entry in entries for label in entry.labels})
    if unshared > _MANY_DROPPED * (unshared + record.n_samples):
        yield f"{unshared:,} samples are not in every view. --samples all would fit them too."


def _method_notes(record: Record) -> Iterator[str]:
    if record.method in ("stacked", "jive"):
        yield f"For --method {record.method}, each view was given unit Frobenius norm."
    if not record.converged:
        yield "The alternating least squares had not converged at its limit of steps."
    if record.partial_search_bounded:
        yield "The search for subsets reached its bound: only those that pairs of views suggested were tried."
    for number, candidate in enumerate((one for one in record.candidates if one.joint), start=1):
        if candidate.faint_in and record.joint_rank_reason == RankReason.GIVEN:
            yield f"joint{number} is no stronger than noise in {few(candidate.faint_in)}; --r kept it."


def _view_notes(view: ViewRecord) -> Iterator[str]:
    name = view.name
    if view.respelt:
        yield respelling(name, view.respelt)
    if view.kind in _KINDS:
        options = paste("--transform", f"{name}=none")
        yield f"{name} holds {_KINDS[view.kind]}. To use the values as given, add {options}."
    if adjusted := view.adjusted:
        yield f"{name}: adjusted for {columns_in_words(adjusted)}, which took {adjusted.variance:.1%} of its variance."
    yield from (_left_out(name, entry) for entry in view.left_out if entry.cause not in SCREENED)
    yield from screening_notes(name, view.left_out, view.input.doubtful or ())
    if view.noisiest:
        named = ", ".join(f"{sample!r} {noise:.2g}×" for sample, noise in list(view.noisiest.items())[:_MOST_SHOWN])
        yield f"{name}: samples were weighted, as their noise is uneven. The noisiest, against the typical: {named}."
    if view.lost_dimensions:
        lost = counted(view.lost_dimensions, "dimension")
        yield f"{name} lacks {lost}, as when the means of groups are removed. The noise and chance allow for that."
    if view.missing_share:
        share = f"{view.missing_share:.1%}" if view.missing_share >= 0.001 else "under 0.1%"
        yield f"{name}: {share} of the cells were missing, and were filled."
    if outliers := view.outliers:
        fitted = _not_left_out(outliers.samples, "sample", view.left_out)
        samples = f"; many of them in {few(fitted)}" if fitted else ""
        yield f"{name}: {counted(outliers.cells, 'cell')} distrusted{samples}."
    if view.signal_rank_reason == RankReason.TOO_SMALL:
        yield f"{name} is too small to show its noise, so all of it counts as signal."
    if view.signal_rank == 0 and view.signal_rank_reason != RankReason.GIVEN:
        yield f"{name} shows nothing above its noise, so it took no part in finding the shared components."
    if view.input.is_summary:
        yield f"{name} is a summary, so it has scores but no loadings."
