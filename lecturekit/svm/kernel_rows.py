"""The matrix of a kernel problem that is too large to hold."""

from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from lecturekit.qp.matrices import Array, Rows
from lecturekit.svm.kernels import Kernel

KEPT_NUMBERS = 25_000_000  # 200 MB


class KernelRows:
    """Q = yᵢ yⱼ k(xᵢ, xⱼ), a row at a time. The rows used most recently are kept."""

    def __init__(self, kernel: Kernel, X: Array, y: Array) -> None:
        self.kernel, self.X, self.y = kernel, X, y
        self.diagonal = kernel.diagonal(X)
        self.forget()

    def forget(self) -> None:
        """Free the memory that solving used."""
        vars(self).pop("compute", None)
        self.kept: OrderedDict[int, Array] = OrderedDict()
        self.last = np.zeros(len(self.y)), np.zeros(len(self.y))

    @cached_property
    def compute(self) -> Callable[[slice | list[int]], Array]:
        """Rows of the kernel matrix."""
        return self.kernel.rows(self.X, self.X)

    def row(self, i: int) -> Array:
        if i in self.kept:
            self.kept.move_to_end(i)
            return self.kept[i]
        if len(self.kept) * len(self.y) > KEPT_NUMBERS:
            self.kept.popitem(last=False)
        row = self.kept[i] = self.compute(slice(i, i + 1))[0]
        row *= self.y if self.y[i] > 0 else -self.y
        return row

    def times(self, x: Array) -> Array:
        """Qx. If few entries differ from the last x, only their rows are needed."""
        last_x, last_product = self.last
        if np.count_nonzero(x != last_x) < np.count_nonzero(x):
            change, product = x - last_x, last_product.copy()
        else:
            change, product = x, np.zeros(len(x))
        changed, absent = change.nonzero()[0].tolist(), []
        for i in changed:
            if i in self.kept or len(changed) < 500:  # a few that move are likely to move again
                product += change[i] * self.row(i)
            else:
                absent.append(i)
        for start in range(0, len(absent), 16):
            rows = absent[start : start + 16]
            product += self.y * ((change[rows] * self.y[rows]) @ self.compute(rows))
        self.last = x.copy(), product
        return product.copy()

    def block(self, rows: Rows) -> Array:
        if not len(rows):
            return np.empty((0, 0))
        return self.kernel(self.X[rows], self.X[rows]) * self.y[rows] * self.y[rows, None]
