"""The second stage: candidates, their features, and the ranker that orders them."""
