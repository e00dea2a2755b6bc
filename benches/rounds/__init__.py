"""Rounds of parallel evaluation: zosah against its peers. See docs/benchmarks.md."""

import os
import warnings

# The benchmark runs a process on each core, so BLAS must not start threads of its own.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The problems overflow far from their minima. The meter counts that as a failed point.
warnings.simplefilter("ignore")
