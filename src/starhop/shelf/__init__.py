"""What a catalogue adds to a model: titles, rules, and items with no clicks yet. Never imports PyTorch."""
