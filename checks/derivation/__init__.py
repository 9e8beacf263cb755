"""From a CVXPY problem to its dual, by SymPy, for any number of rows and features.

The way runs through these files in order: `tracing` and `probes` read the problem's numbers and
recognise them, `translation` states it in symbols, `rewriting` makes it a quadratic programme,
`duality` takes its dual, and `narrative` tells the steps. `result` is what a user holds.
`algebra` is the calculus beneath them all, `printing` and `document` write formulas, and `parsing`
and `claims` read them.
"""
