"""minimize against the paper's recursion, and what its callbacks may do."""

import numpy as np
import pytest
import trackgrad

RNG = np.random.default_rng(0)
CURVATURE, CENTRE = RNG.uniform(0.5, 2, (6, 4)), RNG.standard_normal((6, 4))
BEST = (CURVATURE * CENTRE).sum(0) / CURVATURE.sum(0)
RING = trackgrad.Network("ring:6")
FIXED = {"network": RING, "step": 0.1, "iterations": 40, "tolerance": 0}

PRINTED = """
    start
      g = grad(x)
      y = g
    iterate
      x = W(x - step*y)
      h = grad(x)
      y = W(y) + (h - g)
      g = h
"""


def grad(X):
    return CURVATURE * (X - CENTRE)


def loss(X):
    return (CURVATURE * (X - CENTRE) ** 2).sum(1) / 2


@pytest.mark.parametrize("method", ["gt", PRINTED])
def test_follows_the_recursion_with_one_call_an_iteration(method):
    start, seen = RNG.standard_normal((6, 4)), []
    fit = trackgrad.minimize(lambda X: seen.append(X) or grad(X), start, method=method, **FIXED)
    assert len(seen) == 41
    W, X, Y = RING.matrix(), start, grad(start)
    for given in seen[1:]:
        X, before = W @ (X - 0.1 * Y), X
        Y = W @ Y + grad(X) - grad(before)
        assert given == pytest.approx(X, abs=1e-12)
    assert fit.node_x == pytest.approx(X, abs=1e-12)


def test_needs_no_tuning():
    fit = trackgrad.minimize(grad, np.zeros(4), loss=loss, network=RING)
    assert fit.converged
    assert fit.x == pytest.approx(BEST, abs=1e-6)
    assert fit.objective == pytest.approx(loss(BEST).mean())
    assert trackgrad.minimize(grad, np.zeros((6, 4))).network == "ring:6"
    with pytest.raises(ValueError, match="no data"):
        fit.predict(CENTRE)


TWO_GRADIENTS = "iterate\n  v = W(x)\n  g = grad(v)\n  x = v - step*(2*g - grad(v/2))\n"
LATE_MIX = "start\n  m = 0\niterate\n  g = grad(x)\n  m = W(m)/2 + g\n  x = W(x) - step*m\n"


@pytest.mark.parametrize("method", ["gt", "extra", "k-gt", PRINTED, TWO_GRADIENTS, LATE_MIX])
def test_large_gradients_are_read_where_they_lie(method):
    """Coordinates are independent, so a wide run repeats the columns of a narrow one."""
    curvature, centre = np.tile(CURVATURE, 2001), np.tile(CENTRE, 2001)
    buffer, returned = np.empty_like(centre), []

    def kept(X):
        result = curvature * (X - centre)
        returned.append((result, result.copy()))
        return result

    styles = [
        kept,
        lambda X: np.multiply(curvature, X - centre, out=buffer),
        lambda X: np.multiply(curvature, X - centre, out=X),
        lambda X: np.asfortranarray(curvature * (X - centre)),
        lambda X: (curvature * (X - centre)).astype(">f8"),
    ]
    options = FIXED | {"method": method, "iterations": 9}
    narrow = trackgrad.minimize(grad, np.zeros(4), **options).node_x
    for style in styles:
        wide = trackgrad.minimize(style, np.zeros(4 * 2001), **options).node_x
        assert np.array_equal(wide, np.tile(narrow, 2001))
    assert all(np.array_equal(*pair) for pair in returned)


def test_a_returned_array_is_not_reused_as_scratch():
    constant = np.ones((6, 8004))
    method = "iterate\n  u = W(x) - step*grad(x)\n  x = u/(1 + norm(u))\n"
    trackgrad.minimize(lambda X: constant, np.zeros(8004), method=method, **FIXED)
    assert (constant == 1).all()


def test_a_gradient_may_change_its_argument():
    def in_place(X):
        X -= CENTRE
        X *= CURVATURE
        return X

    fits = [trackgrad.minimize(each, np.zeros(4), loss=loss, **FIXED) for each in (grad, in_place)]
    assert np.array_equal(fits[0].node_x, fits[1].node_x)
    assert fits[0].objective == fits[1].objective


def test_a_part_of_an_argument_may_be_kept():
    kept = []

    def keeping(X, request):
        if request.iteration % 10 == 7:
            kept.append((X[2, 1:], X[2, 1:].copy()))
        return grad(X)

    trackgrad.minimize(keeping, np.zeros(4), **FIXED)
    assert len(kept) == 4
    assert all(np.array_equal(view, copy) for view, copy in kept)


def test_float32_and_noise():
    requests = []

    def noisy(X, request):
        assert X.dtype == np.float32
        requests.append(request)
        noise = np.random.default_rng(request.iteration).standard_normal(X.shape)
        return grad(X) + (0 if request.exact else noise)

    options = {"network": RING, "iterations": 2000, "decay": "inverse:10"}
    fit = trackgrad.minimize(noisy, np.zeros(4, "f4"), noisy=True, **options)
    assert fit.status == "finished"
    assert fit.x == pytest.approx(BEST, abs=0.1)
    assert requests[-1].nodes.tolist() == list(range(6))
    assert {each.iteration for each in requests if not each.measuring} == set(range(2001))


def test_a_callback_stops_the_run():
    def near(now):
        assert now.node_x.mean(0) == pytest.approx(now.x)
        return now.gradient_norm < 0.1

    def enough(now):
        raise StopIteration

    fit = trackgrad.minimize(grad, np.zeros(4), callback=near, **FIXED)
    assert fit.status == "interrupted"
    assert 0.05 < fit.gradient_norm < 0.1
    assert trackgrad.minimize(grad, np.zeros(4), callback=enough, **FIXED).iterations == 1


@pytest.mark.parametrize("failure", [ZeroDivisionError(), StopIteration(), SystemExit(3)])
@pytest.mark.parametrize("at", [0, 5, 60])
def test_an_exception_in_the_gradient_propagates(failure, at):
    calls = []

    def failing(X):
        calls.append(None)
        if len(calls) > at:
            raise failure
        return grad(X)

    with pytest.raises(type(failure)) as caught:
        trackgrad.minimize(failing, np.zeros(4), network=RING)
    assert caught.value is failure
    assert len(calls) == at + 1


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"grad": lambda X: X[0]}, ValueError, r"shape \(6, 4\)"),
        ({"grad": lambda X: None}, TypeError, "NoneType"),
        ({"grad": lambda X: X * np.nan}, ValueError, "not finite"),
        ({"grad": 3}, TypeError, "functions"),
        ({"loss": lambda X: 1.0}, ValueError, r"shape \(6,\)"),
        ({"callback": lambda now: 1 / 0}, ZeroDivisionError, "zero"),
        ({"x0": np.zeros((5, 4))}, ValueError, "5 rows"),
        ({"x0": []}, ValueError, "x0"),
    ],
)
def test_mistakes_are_named(arguments, kind, words):
    with pytest.raises(kind, match=words):
        trackgrad.minimize(**{"grad": grad, "x0": np.zeros(4), "network": "ring:6"} | arguments)
