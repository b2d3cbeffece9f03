"""The papers' methods that scikit-learn lacks, as scikit-learn estimators."""
