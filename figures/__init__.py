"""Figures drawn from certified fits."""
