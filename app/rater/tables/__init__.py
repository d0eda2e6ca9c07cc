"""Reads and fits users' tables of options and answers, for the `own` page and `rater fit`.

1. `files` converts any supported file to a `RawTable`.
2. `layouts` (for answers) and `options` infer its `TableSchema`, which the user may override.
3. `answers` and `options` parse the table with that schema.
4. `report` fits the reward model and describes the result.
"""
