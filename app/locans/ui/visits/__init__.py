"""What both tabs do alike: keep a visit, take its actions in order, and run the work that it lacks."""
