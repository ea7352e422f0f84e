"""Running a data set, and measuring the predictions."""
