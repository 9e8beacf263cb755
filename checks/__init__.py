"""Judges of a solution. They work from the original data and never call a solver of ours."""
