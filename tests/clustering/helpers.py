"""Functions that the estimator's tests share."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import tdalab as td


def fit_model(X, method="auto", *args, **kwargs):
    return td.PersistenceClustering(method, *args, random_state=0, **kwargs).fit(X)


def is_same_partition(first, second):
    return adjusted_rand_score(first, second) == 1 and np.array_equal(first < 0, np.less(second, 0))


def make_blobs(rng, centers, sizes, sigma=1):
    labels = np.repeat(range(len(centers)), sizes)
    points = np.asarray(centers, float)[labels]
    return points + rng.normal(0, sigma, points.shape), labels
