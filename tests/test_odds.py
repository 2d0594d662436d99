import numpy as np
import pytest
from scipy import special

from conceptset import odds


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("expit", [-np.inf, -1e4, -30, -1, 0, 2, 1e4, np.inf]),
        ("logit", [0, 1e-9, 0.2, 0.5, 0.999, 1]),
        ("softmax", [-1e4, -3, 0.5, 2]),
    ],
)
def test_they_are_scipys(name, values, dtype):
    ours, theirs = (getattr(module, name)(np.array(values, dtype)) for module in (odds, special))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, strict=True)
