"""Plug-ins that log their calls and misbehave on request. Tests copy this beside their config."""

import os
import signal
import time
from pathlib import Path

import numpy as np


class Moody:
    def __init__(self, n_clusters=2, mood="fine", log=None, number=0, nap=0, memory=None):
        self.n_clusters, self.mood, self.log = n_clusters, mood, log
        self.number, self.nap = number, nap

    def fit_predict(self, X):
        log = Path(self.log)
        with log.open("a") as file:
            file.write(f"{self.mood} {self.number} {os.getppid()}\n")
        time.sleep(600 if self.mood == "hang" else self.nap)
        is_first = log.read_text().count(self.mood) == 1
        if self.mood == "crash":
            os.abort()
        if self.mood == "unlucky" and is_first:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.mood == "raise":
            raise RuntimeError("=bad luck")
        if self.mood == "greedy":
            np.empty(2**55)
        return np.random.default_rng(self.number).integers(self.n_clusters, size=len(X))


def sets(seed, n=30):
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % 3
    spans = rng.normal(size=(3, 2, 12))[truth]
    return rng.normal(size=(n, 5, 2)) @ spans + 1.2 * rng.normal(size=(n, 5, 12)), truth


def unlabelled():
    return np.random.default_rng(0).normal(size=(20, 3))


class Nullable:
    def __init__(self, limit=3):
        self.limit = limit

    def fit_predict(self, X):
        return np.arange(len(X)) % (self.limit or len(X))


class Lost:
    def __init__(self, weights):
        self.weights = weights

    def fit_predict(self, X):
        return np.load(Path(self.weights).parent / "absent.npy")


HOARD = []


class Hoarder:
    """Keeps memory for over a second, which is when a pool would replace its worker."""

    def __init__(self, megabytes):
        self.megabytes = megabytes

    def fit_predict(self, X):
        HOARD[:] = [np.ones(self.megabytes * 10**6, np.uint8)]
        time.sleep(self.megabytes / 350)
        return np.arange(len(X)) % 2


class TorchThreads:
    def __init__(self, log):
        self.log = log

    def fit_predict(self, X):
        import torch

        with Path(self.log).open("a") as file:
            print(torch.get_num_threads(), file=file)
        return np.arange(len(X)) % 2


def unsendable():
    class Label(str):
        pass

    return np.eye(4), np.array([Label(name) for name in "aabb"], dtype=object)
