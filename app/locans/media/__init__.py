"""Videos, scripts and photos from files, and the cache."""
