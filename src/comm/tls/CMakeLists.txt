core_sources()
core_needs(libssl libssl-dev)
