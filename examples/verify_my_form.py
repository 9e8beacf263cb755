"""Hold the forms in my_forms.py against marginlab's, and look into a counterexample."""

from pathlib import Path

import marginlab as ml

FORMS = Path(__file__).with_name("my_forms.py")

print(ml.verify(f"{FORMS}:my_primal", against="penalised", problems=50), end="\n\n")
print(ml.verify(f"{FORMS}:my_dual", against="dual"), end="\n\n")

result = ml.verify(f"{FORMS}:my_huber", against="huber")
found = result.counterexample
print(f"my_huber: {result.mistake}.")
print(f"Its slope is {found.yours['beta']} on {len(found.y)} points where the right fit is:")
print(ml.solve("huber", found.X, found.y, **found.params))
