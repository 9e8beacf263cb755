"""How far from the optimum does scikit-learn stop on the breast cancer data?

The raw features' scales differ by five orders of magnitude. Standardising them gives another
problem, which the same solver handles far better.
"""

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import marginlab as ml

data = ml.load("breast-cancer")
models = {
    "SVC()": SVC(),
    "SVC(kernel='linear')": SVC(kernel="linear"),
    "the same, standardised": make_pipeline(StandardScaler(), SVC(kernel="linear")),
    "LinearSVC()": LinearSVC(),
}
audits = {name: ml.audit(model.fit(data.X, data.y), data) for name, model in models.items()}

print(audits["SVC(kernel='linear')"], end="\n\n")
for name, audit in audits.items():
    print(f"{name:<24}{audit.suboptimality:8.1e} above its optimum, turned by {audit.angle:.2g}°")
