"""Whether a model still works: its answers, remembered by the caller's ids, beside the outcomes that come in later.

Nothing here holds an input cell or a readable id. `ledger` stores, `recording` and `outcomes` write, `reporting` reads,
and `marking` scores what it has read, as classes or as amounts.
"""
