"""Forms for the data, the method and their settings."""
