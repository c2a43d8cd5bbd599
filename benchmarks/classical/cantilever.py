"""A clamped plate under its own weight, in plane stress, by elements of degree 4. Needs scikit-fem."""

from dataclasses import dataclass

import numpy as np

from classical.solution import Solution

LENGTH, DEPTH = 1.0, 0.2
MODULUS, POISSON, WEIGHT = 200e9, 0.3, 77e3


@dataclass(frozen=True)
class Cantilever:
    """The mesh is graded toward the clamped corners, where the stress is infinite."""

    cells: int
    target: float

    def solve(self, refinement: int) -> Solution:
        import skfem
        from skfem.models.elasticity import linear_elasticity

        share = np.linspace(0, 1, self.cells * refinement + 1)
        across = DEPTH / 2 * np.concatenate([share**4 - 1, 1 - share[-2::-1] ** 4])
        along = np.concatenate([DEPTH * share**4, DEPTH + (LENGTH - DEPTH) * share[1:]])
        basis = skfem.Basis(skfem.MeshTri.init_tensor(along, across), skfem.ElementVector(skfem.ElementTriP4()))
        stiffness = linear_elasticity(POISSON / (1 - POISSON**2), 0.5 / (1 + POISSON)).assemble(basis)
        load = skfem.LinearForm(lambda test, _: -WEIGHT / MODULUS * test[1]).assemble(basis)
        solution = skfem.solve(*skfem.condense(stiffness, load, D=basis.get_dofs(lambda at: at[0] == 0)))
        x, y = np.linspace(0, LENGTH, 41), np.linspace(-DEPTH / 2, DEPTH / 2, 9)
        points = np.array(np.meshgrid(x, y, indexing="ij")).reshape(2, -1)
        parts = [each.probes(points) @ values for values, each in basis.split(solution)]
        return Solution({"x": x, "y": y}, {name: part.reshape(len(x), len(y)) for name, part in zip("uv", parts)})
