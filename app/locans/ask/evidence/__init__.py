"""What is seen, said and written in a video, each with its times."""
