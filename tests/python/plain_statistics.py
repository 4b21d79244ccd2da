"""Weighted objectives and Cox's partial likelihood, written plainly, with seeded problems."""

import numpy as np
from scipy.special import expit, logsumexp, softmax, xlogy


def efron_terms(time, event, weight, site):
    """Each term's weight, and how much of each row is in its risk set."""
    for own_site, own_time in sorted(set(zip(site[event > 0], time[event > 0]))):
        tied = (site == own_site) & (time == own_time) & (event > 0)
        at_risk = (site == own_site) & (time >= own_time)
        for k in range(tied.sum()):
            yield weight[tied].mean(), weight * (at_risk - tied * k / tied.sum()), tied


def cox_loss(z, time, event, weight, site):
    """Minus the log partial likelihood above its infimum, its gradient in z, and its Hessian."""
    value, gradient, hessian = -(weight * event) @ z, -weight * event, np.zeros((len(z), len(z)))
    for factor, shares, tied in efron_terms(time, event, weight, site):
        total = logsumexp(z, b=shares)
        p = shares * np.exp(np.minimum(z - total, 700))
        value += factor * (total - np.log(shares[tied].sum()))
        gradient = gradient + factor * p
        hessian += factor * (np.diag(p) - np.outer(p, p))
    return value, gradient, hessian


class Study:
    """Rows of three sites with a model's labels. `keywords` are those of trackgrad.train."""

    def __init__(self, seed, model, rows=90, features=4, weighted=True, tied=True):
        rng = np.random.default_rng(seed)
        self.model, self.site = model, np.arange(rows) % 3
        standard = rng.standard_normal((rows, features)) + 0.5 * self.site[:, None]
        standard[:, 0] = standard[:, 0] > 0.5
        self.X = standard * 10.0 ** rng.integers(-1, 3, features)
        z = standard @ rng.normal(0, 1 / features, features) + 0.3 * self.site - 0.5
        self.weight = rng.uniform(0.2, 3, rows) if weighted else np.ones(rows)
        self.extras = {"row_weight": self.weight} if weighted else {}
        if model == "poisson":
            self.extras["exposure"] = rng.uniform(0.5, 4, rows)
            self.y = rng.poisson(self.extras["exposure"] * np.exp(z)).astype(float)
        elif model == "cox":
            time = rng.exponential(np.exp(-z))
            self.extras["time"] = np.ceil(4 * time) if tied else time
            self.y = (rng.random(rows) < 0.7).astype(float)
        elif model == "softmax":
            self.y = np.argmax(np.outer(z, [-1, 0, 1]) + rng.gumbel(size=(rows, 3)), axis=1)
        elif model == "logistic":
            self.y = (rng.random(rows) < expit(z)).astype(float)
        else:
            self.y = z + rng.standard_normal(rows)

    def keywords(self, table=lambda rows: rows):
        parts = [self.site == site for site in range(3)]
        extras = {key: [values[own] for own in parts] for key, values in self.extras.items()}
        sites = [(table(self.X[own]), self.y[own]) for own in parts]
        return {"X": sites, "model": self.model, **extras}

    def losses(self, z):
        """The weighted sum of the losses at the scores z, rows × outputs, and its gradient."""
        w, y = self.weight, self.y
        if self.model == "softmax":
            own = np.eye(3)[y]
            return w @ (logsumexp(z, axis=1) - (own * z).sum(1)), w[:, None] * (softmax(z, 1) - own)
        z = z[:, 0]
        if self.model == "cox":
            value, gradient, _ = cox_loss(z, self.extras["time"], y, w, self.site)
            return value, gradient[:, None]
        if self.model == "poisson":
            mean = self.extras["exposure"] * np.exp(z)
            each, slope = xlogy(y, y / mean) - y + mean, mean - y
        elif self.model == "logistic":
            each, slope = np.logaddexp(0, z) - y * z, expit(z) - y
        else:
            slope = np.clip(z - y, -1, 1) if self.model == "huber" else z - y
            each = slope * (z - y - slope / 2)
        return w @ each, (w * slope)[:, None]

    def design(self, site_intercepts=False):
        sites = np.eye(3)[self.site][:, 1:] if site_intercepts else np.empty((len(self.y), 0))
        return np.c_[self.X, sites, np.ones((len(self.y), int(self.model != "cox")))]

    def objective(self, x, l2, l1, site_intercepts=False):
        """f at the parameters as a Fit has them, and its least subgradient in standard units."""
        design = self.design(site_intercepts)
        x = x.reshape(-1, design.shape[1]).T
        penalised = (np.arange(len(x)) < self.X.shape[1])[:, None]
        value, slopes = self.losses(design @ x)
        total = self.weight.sum()
        smooth = design.T @ slopes / total + l2 * penalised * x
        pull = l1 * penalised
        least = np.where(
            abs(x) > 1e-9, smooth + pull * np.sign(x), smooth - smooth.clip(-pull, pull)
        )
        penalty = (penalised * (l2 / 2 * x**2 + l1 * abs(x))).sum()
        return value / total + penalty, abs(least / np.sqrt((design**2).mean(0))[:, None]).max()
