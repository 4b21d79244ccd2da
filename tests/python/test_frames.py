"""The types of a frame's columns say what they hold."""

import numpy as np
import pandas as pd
import pytest
import trackgrad
from sklearn.linear_model import LogisticRegression, Ridge

ROWS = 120
random = np.random.default_rng(4)
DOSE = random.normal(size=ROWS)
KIND = random.integers(4, size=ROWS)
COST = DOSE + KIND**2 + random.normal(size=ROWS)


def assert_fits_like_ridge(column, features, **options):
    frame = pd.DataFrame({"dose": DOSE, "other": column})
    fit = trackgrad.train(frame, COST, **options)
    x = np.column_stack([DOSE, features])
    assert fit.predict(frame) == pytest.approx(Ridge().fit(x, COST).predict(x), abs=1e-3)
    return fit


@pytest.mark.parametrize("dtype", ["category", "string", object])
@pytest.mark.parametrize(
    "codes",
    [
        ["038.1", "038.10", "250.0", "250.00"],
        ["1.1", "1.10", "2", "3"],
        ["NA", "EMEA", "APAC", "LATAM"],
        ["NA", "Asia-Pacific", "S. America", "Europe"],
    ],
)
def test_declared_text_keeps_its_spelling(dtype, codes):
    column = pd.Series(np.array(codes)[KIND], dtype=dtype)
    fit = assert_fits_like_ridge(column, np.eye(4)[KIND])
    assert set(fit.model.feature_names) == {"dose", *(f"other={code}" for code in codes)}
    if "NA" not in codes:
        fit = trackgrad.train(COST[:, None], column, iterations=5, tolerance=0)
        assert sorted(fit.model.classes) == codes


def test_numeric_overrules_the_type():
    assert_fits_like_ridge(pd.Series(KIND).astype(str), KIND, numeric="other")


def test_long_ids_stay_apart():
    ids = 2**60 + KIND
    assert_fits_like_ridge(ids, np.eye(4)[KIND], categorical="other")
    frame = pd.DataFrame({"site": ids, "dose": DOSE})
    assert trackgrad.train(frame, COST, split="column:site").nodes == 4
    fit = trackgrad.train(COST[:, None], ids, task="classification", iterations=5, tolerance=0)
    assert fit.model.classes.tolist() == [2**60 + k for k in range(4)]


def test_truth_values_are_one_feature_each():
    dummies = pd.get_dummies(pd.DataFrame({"dose": DOSE, "kind": KIND}), columns=["kind"])
    high = COST > 3
    central = LogisticRegression(tol=1e-10, solver="newton-cholesky").fit(dummies, high)
    for frame in (dummies, dummies.convert_dtypes()):
        fit = trackgrad.train(frame, high)
        assert fit.predict_proba(frame) == pytest.approx(central.predict_proba(dummies), abs=1e-4)


def test_times_are_days():
    span = pd.to_timedelta(36 * KIND, unit="h")
    assert_fits_like_ridge(span, 1.5 * KIND)
    assert_fits_like_ridge(pd.Series(span.to_pytimedelta(), dtype=object), 1.5 * KIND)
    moments = pd.Timestamp("2024-02-28") + span
    for column in (moments, moments.tz_localize("UTC").tz_convert("Asia/Kolkata")):
        fit = assert_fits_like_ridge(column, 1.5 * KIND)
    written = pd.DataFrame({"dose": [0, 0], "other": ["2 March 2024", None]})
    with pytest.warns(UserWarning, match="Filled 1"):
        expected = fit.predict(written.assign(other=pd.to_datetime(written.other)))
        assert np.array_equal(fit.predict(written), expected)


@pytest.mark.filterwarnings("ignore:Filled")
def test_edits_take_dictionaries():
    column = np.array(["a", "B", "b", "-"])[KIND]
    edits = {"recode": {"other": {"B": "b", "-": "a"}}, "na": {"dose": [-99, 99]}}
    assert_fits_like_ridge(column, np.eye(2)[np.array([0, 1, 1, 0])[KIND]], **edits)


def test_sites_of_arrays_are_compared():
    x = np.column_stack([DOSE, KIND + 1])
    fit = trackgrad.train([(x, COST), (x * [1, 100], COST)])
    assert "'column 2' is 100 times as large at part 1 as at part 0" in " ".join(fit.data["notes"])


GRADES = ["none", "low", "medium", "high", "extreme"]  # the last never occurs
GRADE = pd.Categorical.from_codes(KIND, GRADES, ordered=True)


def test_an_ordered_category_keeps_its_order_and_its_first_is_the_reference(tmp_path):
    frame = pd.DataFrame({"dose": DOSE, "grade": GRADE})
    fit = trackgrad.train(frame, COST, inference=True)
    assert fit.model.feature_names == ["dose", "grade=low", "grade=medium", "grade=high"]
    design = np.column_stack([DOSE, np.eye(4)[KIND][:, 1:], np.ones(ROWS)])
    expected = np.linalg.lstsq(design, COST, rcond=None)[0]
    assert fit.x == pytest.approx(expected, abs=1e-5)
    fit.save(tmp_path)
    as_text = frame.astype({"grade": str})
    assert trackgrad.load(tmp_path).predict(as_text) == pytest.approx(design @ expected, abs=1e-4)
    chosen = trackgrad.train(frame, COST, inference=True, reference={"grade": "medium"})
    assert chosen.model.feature_names == ["dose", "grade=none", "grade=low", "grade=high"]


@pytest.mark.parametrize("order", [["well", "ill"], [True, False], [7, 3], GRADES[:4]])
def test_ordered_labels_are_the_classes_in_their_order(order):
    codes = KIND % len(order)
    labels = pd.Categorical.from_codes(codes, order, ordered=True)
    x = np.column_stack([DOSE, COST])
    frame = pd.DataFrame({"dose": DOSE, "cost": COST, "state": labels})
    expected = LogisticRegression(tol=1e-10, max_iter=1000).fit(x, codes)
    for fit in (trackgrad.train(x, labels), trackgrad.train(frame)):
        assert fit.model.classes.tolist() == order
        assert fit.predict_proba(x) == pytest.approx(expected.predict_proba(x), abs=1e-3)
        assert fit.predict(x).tolist() == [order[code] for code in expected.predict(x)]


def test_sites_share_an_order_only_if_they_agree_on_it():
    frame = pd.DataFrame({"grade": GRADE, "cost": COST})
    north, south = frame[KIND != 1], frame[KIND != 2]
    fit = trackgrad.train([north, south])
    assert fit.model.feature_names == [f"grade={name}" for name in GRADES[:4]]
    assert not any("sorted" in note for note in fit.notes)
    shortened = south.grade.cat.remove_unused_categories()
    for grade in (
        shortened,
        south.grade.cat.reorder_categories(GRADES[::-1]),
        south.grade.astype(str),
    ):
        fit = trackgrad.train([north, south.assign(grade=grade)])
        assert fit.model.feature_names == [f"grade={name}" for name in sorted(GRADES[:4])]
        assert any("categories of 'grade' were sorted" in note for note in fit.notes)
