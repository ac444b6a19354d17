"""What a model may learn from: cuts in time, and the window of recent sessions."""
