"""The tab that steps through an AssistQ data set."""
