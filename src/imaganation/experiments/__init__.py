"""When amplification happens, whom it harms and what stops it.

`sets`, `weights` and `resample` make what generators train on or put out; `tally` and
`downstream` measure; `summary` turns their face-free tables into intervals over seeds.
"""
