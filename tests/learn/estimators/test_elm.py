import numpy as np
import pytest

from enose.learn.estimators.elm import ELMClassifier, ELMRegressor

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(size=(30, 6)), RNG.uniform(size=(10, 6))


def by_the_formula(layer, targets):
    def hidden(rows):
        return np.array([[1 / (1 + np.exp(-(w @ x + b))) for w, b in nodes] for x in rows])

    nodes = [(node[:-1], node[-1]) for node in layer]
    return hidden(NEW) @ np.linalg.pinv(hidden(X)) @ targets


@pytest.mark.parametrize("nodes", [5, 20, 60])
def test_scores_follow_the_pseudo_inverse(nodes):
    y = np.sin(X.sum(axis=1)) + 7
    elm = ELMRegressor(nodes, random_state=1).fit(X, y)
    assert elm.predict(NEW) == pytest.approx(by_the_formula(elm.layer_, y - y.mean()) + y.mean())


def test_grades_follow_the_largest_output():
    codes = X[:, :3].argmax(axis=1)
    names = np.array(["a", "b", "c"])
    elm = ELMClassifier(12, random_state=1).fit(X, names[codes])
    outputs = by_the_formula(elm.layer_, np.eye(3)[codes])
    assert elm.decision_function(NEW) == pytest.approx(outputs)
    assert list(elm.predict(NEW)) == list(names[outputs.argmax(axis=1)])


def test_a_layer_needs_a_node():
    with pytest.raises(ValueError, match="n_hidden"):
        ELMRegressor(0).fit(X, X[:, 0])
