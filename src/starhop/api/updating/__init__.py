"""The steps of an update: finding the new clicks, judging them and learning them."""
