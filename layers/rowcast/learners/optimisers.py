"""Steps of gradient descent, made in place."""

import numpy as np

from rowcast.features.base import Matrix

_NEWTON_SCHULZ = np.array([3.4445, -4.775, 2.0315], dtype=np.float32)  # Jordan et al. (2024).
_ITERATIONS = 4
_SIZE_OF_ADAM = 0.2  # The root mean square of its usual step, at a rate of 1.


class Momentum:
    def __init__(self, weights: Matrix) -> None:
        self.weights, self.first = weights, np.zeros_like(weights)

    def flush(self) -> None:
        """Keeps float32 off slow subnormals."""
        self.first[np.abs(self.first) < 1e-15] = 0


class Adam(Momentum):
    def __init__(self, weights: Matrix) -> None:
        super().__init__(weights)
        self._second, self._steps = np.zeros_like(weights), 0

    def step(self, gradient: Matrix, rate: float) -> None:
        self._steps += 1
        self.first += 0.15 * (gradient - self.first)
        self._second += 0.03 * (gradient * gradient + 1e-16 - self._second)  # The floor is against subnormals too.
        size = rate * (1 - 0.97**self._steps) ** 0.5 / (1 - 0.85**self._steps)
        self.weights -= size * self.first / (np.sqrt(self._second) + 1e-6)


class Muon(Momentum):
    """For a matrix: it moves about as far along each of the momentum's singular vectors, so faint ones are learned."""

    def step(self, gradient: Matrix, rate: float) -> None:
        self.first += 0.1 * (gradient - self.first)
        size = rate * _SIZE_OF_ADAM * max(gradient.shape) ** 0.5
        self.weights -= size * _orthogonalised(self.first + 0.1 * (gradient - self.first))


def _orthogonalised(matrix: Matrix) -> Matrix:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * (gram @ gram)) @ matrix
    return np.asarray(matrix)
