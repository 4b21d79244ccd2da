core_sources()
core_needs(openblas libopenblas-openmp-dev)
core_needs(lapacke liblapacke-dev)
