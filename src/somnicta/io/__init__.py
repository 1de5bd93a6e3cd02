"""Between files and core values."""
