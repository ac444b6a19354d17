"""From files and tables to clean sessions."""
