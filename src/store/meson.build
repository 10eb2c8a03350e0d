store_sources = []
