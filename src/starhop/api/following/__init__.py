"""The state of a model that follows a journal: its counts, its stock, and its place in the journal."""
