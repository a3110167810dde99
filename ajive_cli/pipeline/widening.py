"""The second half of `--rank-rule auto`: a view's next directions are signal too if the other views share them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ajive_cli.model.record import Rank, RankReason
from ajive_cli.model.space import SampleSpace
from ajive_cli.pipeline.per_view import Needs, Summarised
from ajive_cli.ranks.joint.overlap import overlap_of
from ajive_cli.ranks.signal.width import looks_settled
from ajive_cli.subspace.signals import Signals

#: The overlap that it takes, as a standard normal score. A gap in the spectrum speaks for the narrow rank, so it takes
#: strong evidence. Without one, nothing does.
_PAST_A_GAP, _WITHOUT_A_GAP = 3.5, 0.5


def widened(views: Sequence[Summarised], needs: Sequence[Needs], space: SampleSpace) -> list[Summarised]:
    narrow = np.array([view.rank.value for view in views])
    pairs = zip(views, needs, strict=True)
    wide = [min(own.widest(view.scree, view.rank.value), view.summary.basis.shape[1]) for view, own in pairs]
    if wide == narrow.tolist() or np.count_nonzero(wide) < 2:
        return list(views)
    signals = Signals.of([view.summary for view in views], wide, space).with_signal()
    overlap = overlap_of(signals, [stack.signal for stack in signals])
    outcome = list(views)
    for index, score in signals.by_view(overlap.scores([narrow[stack.views] for stack in signals])).items():
        view = views[index]
        if score > _WITHOUT_A_GAP and (score > _PAST_A_GAP or not looks_settled(view.scree, view.rank.value)):
            capped = wide[index] == needs[index].options.ranks.max_rank
            outcome[index] = replace(view, rank=Rank(wide[index], RankReason.CAPPED if capped else RankReason.WIDENED))
    return outcome
