"""What each placement earns, from the lists and the events in a journal."""
