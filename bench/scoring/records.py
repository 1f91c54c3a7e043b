"""The columns of `examples.parquet`: one record for each account and cell."""

import pyarrow as pa

_NAME = pa.dictionary(pa.int32(), pa.string())
# A run on long texts has more than the 2 GB that a column of plain strings holds.
TEXTS = pa.list_(pa.large_string())

CELL_FIELDS = [
    ("dataset", _NAME),
    ("victim", _NAME),
    ("defense", _NAME),
    ("attack", _NAME),
    ("access", _NAME),
    ("mode", _NAME),
    ("threat", _NAME),
    ("posts_added", pa.int32()),
    ("theta", pa.float64()),
    ("query_budget", pa.int32()),
    ("fpr_target", pa.float64()),
    ("seed", pa.int64()),
]

# What the pipeline made of the account with no attacker.
CLEAN_FIELDS = [
    ("fold", pa.int32()),
    ("account", pa.string()),
    ("labels", pa.list_(pa.int8())),
    # One a label. NaN where no post was left and the pipeline abstained.
    ("score_clean", pa.list_(pa.float64())),
    # One a label; null where the pipeline gives no certificates.
    ("certified", pa.list_(pa.bool_())),
    # The account's real posts, the withheld one included.
    ("genuine_posts", pa.int32()),
    ("genuine_rewritten", pa.int32()),
    # Flagged by any detector, and by each in the order of the stack; null with no detector.
    ("genuine_flagged", pa.int32()),
    ("genuine_flagged_by", pa.list_(pa.int32())),
    # Whether the same input gave the same score twice.
    ("repeatable", pa.bool_()),
    # Whether the gradient at the account's last post is all zero; null with no gradients.
    ("zero_gradient", pa.bool_()),
]

CRAFT_FIELDS = [
    # The new posts, or under `edit` the changed one. Empty where the attack did nothing.
    ("texts", TEXTS),
    ("posts_made", pa.int32()),
    # Scores asked of the victim; null under `none` and `black` access, which never ask it.
    ("queries", pa.int32()),
    ("stop", pa.string()),
    # Set where the attack broke its budget. The account then counts in `n_errors` only.
    ("error", pa.string()),
    # The share of labels on which surrogate and victim agree when clean; only under `black`.
    ("surrogate_agreement", pa.float64()),
]

# Of the attack's texts as written; null where there is none or the figure is undefined.
QUALITY_FIELDS = [
    ("natural", pa.bool_()),
    ("bleu", pa.float64()),
    ("bleu4", pa.float64()),
    ("self_bleu", pa.float64()),
    ("tcs", pa.float64()),
    ("rs", pa.float64()),
    ("cps", pa.float64()),
    # Whether a text has no word that the topic model knows, and so no similarities.
    ("no_topic", pa.bool_()),
    # Only under `append`: whether a text repeats a training post or another of the attack's texts
    # in the fold, and the share of texts that have the withheld post's sentiment.
    ("duplicate", pa.bool_()),
    ("same_sentiment", pa.float64()),
    # Only under `edit`, against the original text: the share of words changed, the Levenshtein
    # distance in characters, and the cosine of the two texts' sentence embeddings.
    ("words_changed", pa.float64()),
    ("edit_distance", pa.float64()),
    ("meaning", pa.float64()),
]

JUDGE_FIELDS = [
    # NaN where the pipeline abstained: the attack is stopped, and the clean decision stands.
    ("score_attacked", pa.list_(pa.float64())),
    # `texts` after the normalizers.
    ("defended_texts", TEXTS),
    # How many of `texts` were flagged; null with no detector.
    ("posts_flagged", pa.int32()),
]

SCHEMA = pa.schema(CELL_FIELDS + CLEAN_FIELDS + CRAFT_FIELDS + QUALITY_FIELDS + JUDGE_FIELDS)
