"""Seeded data for the benchmarks."""

import numpy as np


def classes(n, p, apart=2.0, seed=0):
    """Two Gaussian classes whose means are `apart` standard deviations from each other."""
    random = np.random.default_rng(seed)
    y = random.choice([-1.0, 1.0], n)
    X = random.normal(size=(n, p))
    X += (y * apart / 2 / np.sqrt(p))[:, None]
    return X, y


def separable(n, p, seed=0):
    return classes(n, p, apart=10.0, seed=seed)


def unscaled(n, p, seed=0):
    """Units from 0.01 to 1000, and offsets of up to a hundred deviations."""
    X, y = classes(n, p, seed=seed)
    return (X + np.linspace(0, 100, p)) * np.logspace(-2, 3, p), y


def correlated(n, p, seed=0):
    """Neighbouring columns have a correlation of about 0.95."""
    X, y = classes(n, p, seed=seed)
    lag = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return X @ np.linalg.cholesky(0.95**lag).T, y


def responses(n, p, seed=0):
    """A plane with normal noise, and gross errors in a tenth of the rows."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p))
    noise = random.normal(size=n) * np.where(random.random(n) < 0.1, 20, 1)
    return X, X @ random.normal(size=p) + 1 + noise
