"""scikit-learn on Strida arrays, against its results on NumPy's. test_array_api_libraries.py runs these."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics, preprocessing
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier, RidgeCV
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from support import assert_matches, host, noise

import strida

LABELS = np.arange(120) % 3
POINTS = noise((120, 6), "float64") * np.arange(1, 7) + 3 * noise((3, 6), "float64", 1)[LABELS]
TARGETS = POINTS @ np.linspace(-1, 1, 6) + noise(120, "float64", 2)
METHODS = ["transform", "predict", "predict_proba", "decision_function", "score_samples"]

# Each with the fitted attributes to compare.
REQUIRED = [
    (PCA(3, svd_solver="full"), "components_ explained_variance_ mean_ noise_variance_"),
    (PCA(3, svd_solver="covariance_eigh", whiten=True), "components_ singular_values_"),
    (PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0), "components_"),
    (PCA(0.9), "components_ explained_variance_ratio_"),
    (PCA("mle"), "components_"),
    (Ridge(0.5, solver="svd"), "coef_ intercept_"),
    (LinearDiscriminantAnalysis(), "coef_ intercept_ means_ priors_ classes_"),
    (preprocessing.StandardScaler(), "mean_ scale_"),
    (preprocessing.MinMaxScaler((-1, 2), clip=True), "scale_ min_"),
    (preprocessing.MaxAbsScaler(), "scale_"),
    (preprocessing.Normalizer(), ""),
]
FURTHER = [
    (preprocessing.Binarizer(threshold=1.0), ""),
    (preprocessing.PolynomialFeatures(2), ""),
    (RidgeCV([0.1, 10.0]), "coef_ alpha_"),
    (RidgeClassifier(solver="svd"), "coef_"),
    (LogisticRegression(tol=1e-12, max_iter=500), "coef_"),
    (PoissonRegressor(tol=1e-12, max_iter=500), "coef_"),
    (GaussianNB(), "theta_ var_"),
    (GaussianMixture(2, init_params="random", max_iter=3, tol=1e9, random_state=0), "means_ covariances_"),
    (Nystroem(gamma=0.01, n_components=10, random_state=0), "components_"),
    (make_pipeline(preprocessing.StandardScaler(), PCA(4), LinearDiscriminantAnalysis()), ""),
    (GridSearchCV(Ridge(solver="svd"), {"alpha": [0.1, 100.0]}, cv=2), "best_score_"),
]


def on_both(function, place, *inputs):
    """What `function` gives for Strida arrays with dispatch, and for NumPy arrays without."""
    expected = function(*(x.copy() for x in inputs))
    arrays = [strida.asarray(x, device=place) for x in inputs]
    with sklearn.config_context(array_api_dispatch=True):
        actual = function(*arrays)
    for array, x in zip(arrays, inputs, strict=True):
        np.testing.assert_array_equal(host(array), x)
    return actual, expected


def check_estimator(estimator, attributes, place, dtype, tolerance):
    def fit_and_use(points, targets):
        fitted = clone(estimator).fit(points, targets)
        results = {name: getattr(fitted, name) for name in attributes.split()}
        results |= {name: getattr(fitted, name)(points) for name in METHODS if hasattr(fitted, name)}
        if hasattr(fitted, "score"):
            results["score"] = fitted.score(points, targets)
        if hasattr(fitted, "inverse_transform"):
            results["inverse"] = fitted.inverse_transform(results["transform"])
        if is_classifier(fitted) and "transform" in results:
            # The sign of each discriminant axis is the factorisation's choice.
            results["transform"] = abs(results["transform"])
        return results

    targets = np.abs(TARGETS).astype(dtype) if is_regressor(estimator) else LABELS
    actual, expected = on_both(fit_and_use, place, POINTS.astype(dtype), targets)
    assert_matches(list(actual.values()), list(expected.values()), place, tolerance)


def name_of(value):
    return " ".join(repr(value).split())[:50] if hasattr(value, "fit") else ""


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 5e-4)], ids=["float64", "float32"])
@pytest.mark.parametrize(("estimator", "attributes"), REQUIRED, ids=name_of)
def test_decompositions_models_and_scalers(estimator, attributes, dtype, tolerance, place):
    check_estimator(estimator, attributes, place, dtype, tolerance)


@pytest.mark.parametrize(("estimator", "attributes"), FURTHER, ids=name_of)
def test_further_estimators(estimator, attributes, place):
    # The iterative solvers stop at points that differ a little.
    check_estimator(estimator, attributes, place, "float64", 1e-5)


def test_scalers_skip_missing_values_and_learn_in_batches(place):
    def scale(points):
        scalers = [preprocessing.StandardScaler(), preprocessing.MinMaxScaler(), preprocessing.MaxAbsScaler()]
        return [scaler.partial_fit(points[:50]).partial_fit(points[50:]).transform(points) for scaler in scalers]

    assert_matches(*on_both(scale, place, np.where(noise(POINTS.shape) > 1.5, np.nan, POINTS)), place)


def test_weights_and_several_targets(place):
    def fit(points, targets, weights):
        model = Ridge(solver="svd").fit(points, targets, weights)
        return model.coef_, model.predict(points), preprocessing.StandardScaler().fit(points, None, weights).var_

    assert_matches(*on_both(fit, place, POINTS, np.c_[TARGETS, -TARGETS], LABELS + 1.0), place)


def test_numpy_targets_follow_the_points_and_a_model_pickles(place):
    def fit(points):
        return pickle.loads(pickle.dumps(Ridge(solver="svd").fit(points, TARGETS))).predict(points)

    assert_matches(*on_both(fit, place, POINTS), place)


def test_model_selection(place):
    def select(points, targets):
        scores = cross_val_score(Ridge(solver="svd"), points, targets, cv=3)
        return train_test_split(points, targets, random_state=0), scores.tolist()

    assert_matches(*on_both(select, place, POINTS, TARGETS), place)


@pytest.mark.parametrize(
    "source",
    [
        "metrics.accuracy_score(labels, guesses), metrics.f1_score(labels, guesses, average='macro')",
        "metrics.confusion_matrix(labels, guesses)",
        "metrics.r2_score(targets, points[:, 0]), metrics.mean_squared_error(targets, points[:, 0])",
        "metrics.log_loss(labels > 0, 1 / (2 + targets**2))",
        "metrics.pairwise.rbf_kernel(points, gamma=0.01), metrics.pairwise.cosine_similarity(points)",
        "metrics.pairwise.euclidean_distances(points[:20], points[20:])",
        "preprocessing.LabelEncoder().fit_transform(guesses * 7)",
    ],
)
def test_metrics_and_labels(source, place):
    def run(points, targets, labels, guesses):
        return eval(source, {"metrics": metrics, "preprocessing": preprocessing}, locals())

    assert_matches(*on_both(run, place, POINTS, TARGETS, LABELS, LABELS * (TARGETS > -3)), place)


def test_without_dispatch_it_takes_cpu_arrays_as_numpys(place):
    points = strida.asarray(POINTS, device=place)
    for estimator in (PCA(3, svd_solver="arpack", random_state=0), preprocessing.RobustScaler()):
        if place == "cpu":
            np.testing.assert_allclose(clone(estimator).fit_transform(points), estimator.fit_transform(POINTS))
        else:
            with pytest.raises(TypeError, match="to_device"):
                estimator.fit(points)
