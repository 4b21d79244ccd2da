core_sources()
