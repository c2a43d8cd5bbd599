"""Classical solvers, which give the references of problems that have no closed form."""
