"""What a build keeps under the outdir: published files, the cache and the lock."""
