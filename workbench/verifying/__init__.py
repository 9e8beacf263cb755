"""Search for a problem on which a user's own form differs from one of ours."""

from marginlab.verifying.counterexample import Counterexample
from marginlab.verifying.searching import verify
from marginlab.verifying.verification import Verification

__all__ = ["Counterexample", "Verification", "verify"]
