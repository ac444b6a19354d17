"""The ranker's training data."""

import numpy as np

from starhop.arrays import Ints, Mask, offsets_of
from starhop.evaluation.ranks import group_keys, is_repeat
from starhop.inference.list_builder import groups_of, known_clicks
from starhop.inference.predictor import Scorer
from starhop.models.base import Job
from starhop.ranking.evidence import Evidence
from starhop.ranking.features import CandidateSettings, feature_count, find_candidates
from starhop.ranking.ranker import RankingExamples
from starhop.sessions import Examples


def ranking_examples(
    network: Scorer, earlier: Job, examples: Examples, settings: CandidateSettings
) -> RankingExamples:
    """Later examples, seen through a network and evidence from `earlier` alone."""
    evidence, repeats = Evidence.of(earlier.recent().sessions, earlier.items), earlier.run.repeats
    groups = None if repeats or earlier.attributes is None else groups_of(earlier.attributes.codes)
    examples = known_clicks(
        examples if repeats else examples.take(~is_repeat(examples, groups)), earlier.items
    )
    examples = examples.take(examples.lengths > 0)
    # Pages that are never written take no memory.
    features = np.empty(
        (len(examples) * settings.width, feature_count(evidence, earlier.attributes)), np.float32
    )
    sizes, targets, rows = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
    with earlier.run.progress.task("Gathering evidence for the ranker", len(examples)) as advance:
        for chunk in network.chunks(examples):
            candidates = find_candidates(evidence, chunk, network.scored(chunk), settings, earlier.attributes)
            used = candidates.present if repeats else candidates.present & ~candidates.own
            if groups is not None:
                used &= ~_in_own_group(chunk, candidates.items, groups)
            is_target = used & (candidates.items == chunk.targets[:, None])
            answered = is_target.any(1)
            found = candidates.features[used & answered[:, None]]
            features[rows : rows + len(found)] = found
            rows += len(found)
            sizes.append(used[answered].sum(1))
            targets.append(is_target[answered].argmax(1))
            advance(len(chunk))
    return RankingExamples(features[:rows], offsets_of(np.concatenate(sizes)), np.concatenate(targets))


def _in_own_group(examples: Examples, items: Ints, groups: Ints) -> Mask:
    """The candidates that no list would hold, so that the ranker need not learn their order."""
    own, rows = examples.compact(), np.arange(len(examples)) << 32
    clicked = np.repeat(rows, own.lengths) + group_keys(own.clicks, groups)
    return np.isin(rows[:, None] + group_keys(items, groups), clicked)
