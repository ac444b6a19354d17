"""From rows that hold several clicks, or hide the item in an object, to one plain row for each click."""
