"""Schäfer and Turek's benchmark 2D-1, by Taylor–Hood elements of degrees 4 and 3. Needs scikit-fem."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, spatial

from classical.solution import Solution

LENGTH, HEIGHT, RADIUS = 2.2, 0.41, 0.05
CENTRE = 0.2 + 0.2j
PEAK_SPEED, VISCOSITY = 0.3, 1e-3
MOST_NEWTON_STEPS = 12


def triangulate(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Rings from the cylinder out to a square with `cells` on each side, then a graded block to the outlet.

    Doubling `cells` keeps every vertex.
    """
    side = np.linspace(0, 1, cells + 1)
    square = HEIGHT * np.concatenate([side[:-1], 1 + 1j * side[:-1], 1 + 1j - side[:-1], 1j - 1j * side])
    circle = CENTRE + RADIUS * np.exp(1j * np.pi * np.linspace(-0.75, 1.25, len(square)))
    rings = circle + np.outer((6**side - 1) / 5, square - circle)
    downstream = (4 ** np.linspace(0, 1, 2 * cells + 1) - 1) / 3
    wake = HEIGHT + (LENGTH - HEIGHT) * downstream[:, None] + 1j * HEIGHT * side
    triangles = []
    for block in (rings, wake):
        a, b, c, d = (part.ravel() for part in (block[:-1, :-1], block[1:, :-1], block[1:, 1:], block[:-1, 1:]))
        triangles += [np.stack([a, b, c]), np.stack([a, c, d])]
    corners = np.hstack(triangles).ravel()
    _, first, indices = np.unique(corners.round(10), return_index=True, return_inverse=True)
    return np.stack([corners[first].real, corners[first].imag]), indices.reshape(3, -1)


@dataclass(frozen=True)
class ChannelCylinder:
    """Steady flow at Re 20 with a do-nothing outlet, saved at the vertices of the unrefined mesh."""

    cells: int
    target: float

    def solve(self, refinement: int) -> Solution:
        vertices, triangles = triangulate(self.cells * refinement)
        fields = flow_at_vertices(vertices, triangles)
        saved, _ = triangulate(self.cells)
        _, nearest = spatial.KDTree(vertices.T).query(saved.T)
        return Solution(dict(zip("xy", saved)), {name: field[nearest] for name, field in zip("uvp", fields)})


def flow_at_vertices(vertices: np.ndarray, triangles: np.ndarray) -> list[np.ndarray]:
    # Imported here so that the other references need only SciPy.
    import skfem

    mesh = skfem.MeshTri2.from_mesh(skfem.MeshTri(vertices, triangles))
    offsets = mesh.doflocs[0] + 1j * mesh.doflocs[1] - CENTRE
    on_cylinder = mesh.dofs.get_facet_dofs(mesh.boundary_facets()).flatten()
    on_cylinder = on_cylinder[np.abs(offsets[on_cylinder]) < 2 * RADIUS]
    offsets[on_cylinder] *= RADIUS / np.abs(offsets[on_cylinder])
    mesh = replace(mesh, doflocs=np.stack([(CENTRE + offsets).real, (CENTRE + offsets).imag]))

    speed = skfem.Basis(mesh, skfem.ElementTriP4(), intorder=10)
    pressure = speed.with_element(skfem.ElementTriP3())
    viscous = skfem.BilinearForm(lambda f, g, _: VISCOSITY * (f.grad * g.grad).sum(axis=0)).assemble(speed)
    transport = skfem.BilinearForm(lambda f, g, w: (w.u * f.grad[0] + w.v * f.grad[1]) * g)
    weighted = skfem.BilinearForm(lambda f, g, w: w.weight * f * g)
    slope = skfem.BilinearForm(lambda f, g, w: -f.grad[w.axis] * g)
    d_dx, d_dy = (slope.assemble(speed, pressure, axis=axis) for axis in (0, 1))

    walls = speed.get_dofs(mesh.facets_satisfying(lambda x: x[0] < LENGTH - 1e-9, boundaries_only=True)).flatten()
    inlet = walls[speed.doflocs[0, walls] < 1e-9]
    y = speed.doflocs[1, inlet]
    state = np.zeros(2 * speed.N + pressure.N)
    state[inlet] = 4 * PEAK_SPEED * y * (HEIGHT - y) / HEIGHT**2
    u, v, p = np.split(state, [speed.N, 2 * speed.N])
    fixed = np.concatenate([walls, speed.N + walls])

    for _ in range(MOST_NEWTON_STEPS):
        flow = {"u": speed.interpolate(u), "v": speed.interpolate(v)}
        momentum = viscous + transport.assemble(speed, **flow)
        residual = np.concatenate([momentum @ u + d_dx.T @ p, momentum @ v + d_dy.T @ p, d_dx @ u + d_dy @ v])
        u_x, u_y, v_x, v_y = (weighted.assemble(speed, weight=part) for name in "uv" for part in flow[name].grad)
        blocks = [[momentum + u_x, u_y, d_dx.T], [v_x, momentum + v_y, d_dy.T], [d_dx, d_dy, None]]
        step = skfem.solve(*skfem.condense(sparse.bmat(blocks, "csr"), residual, D=fixed))
        state -= step
        # Convergence is quadratic, so the next step would be near 1e-10.
        if np.abs(step).max() < 1e-5 * PEAK_SPEED:
            return [u[speed.nodal_dofs[0]], v[speed.nodal_dofs[0]], p[pressure.nodal_dofs[0]]]
    raise RuntimeError("Newton's method did not converge")
