"""Training, grading and studies: all of scikit-learn."""
