import os

# The tests are small and run in parallel, so BLAS's own threads would only get in the way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
