"""Running a model file, without PyTorch."""
