"""Results as one HTML file, with plots and tables."""
