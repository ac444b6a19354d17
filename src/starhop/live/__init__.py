"""The journal, the live counts, and the stage that ranks by them."""
